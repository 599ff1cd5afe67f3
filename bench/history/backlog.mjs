import { createServer } from "node:http";
import { HOST, listenOn } from "../../dist/cli/local/ports.js";
import { KEPT_RESPONSE_BYTES } from "../../dist/contract/limits.js";
import { standard } from "../../dist/profiles/standard.js";
import { rowsIn, sizeOf } from "../databases.mjs";
import { until, withDeployment } from "../scale/deployment.mjs";
import { orderPublisher, scaled } from "./order-publisher.mjs";

const EVENTS = 1000;
const KB = 5;
const TIME_LIMIT_MS = 10 * 60_000;
/** Each attempt keeps the start of the receiver's answer, so the size of that answer matters. */
const ANSWER_BYTES = { empty_answers: 0, short_answers: 150, longest_answers: KEPT_RESPONSE_BYTES };
/** It has as many retries as the default schedule, and only the last is left to wait its real time. */
const SCHEDULE = standard.policy.retry_schedule.map((wait, index, all) =>
  index === all.length - 1 ? wait : 0,
);
const WAITING =
  "SELECT count(*) AS count FROM deliveries WHERE state = 'retry' AND attempt_count = ?";

async function measure(answerBytes, events) {
  let requests = 0;
  const server = createServer((request, response) => {
    requests++;
    request.resume().on("end", () => response.writeHead(500).end("x".repeat(answerBytes)));
  });
  const url = `http://${HOST}:${await listenOn(server, 0)}/hooks/0`;
  return withDeployment({}, async ({ worker, newTenant }) => {
    const tenant = await newTenant([url], { policy: { retry_schedule: SCHEDULE } });
    const before = await sizeOf(worker, tenant.shard);
    await orderPublisher(worker.url, tenant.key, KB).inBatches(events);
    // The database is asked only once the sending is over, for the reason that `rowsIn` gives.
    const areAllWaiting = async () =>
      requests >= events * SCHEDULE.length &&
      (await rowsIn(worker, tenant.shard, WAITING, SCHEDULE.length))[0].count === events;
    await until("the retries", areAllWaiting, TIME_LIMIT_MS);
    return Math.round(((await sizeOf(worker, tenant.shard)) - before) / events);
  }).finally(() => server.close().closeAllConnections());
}

/** The bytes of D1 for an event whose delivery has failed each time, and has one retry left. */
export async function measureBacklog({ scale }) {
  const events = scaled(EVENTS, scale);
  const figures = { events, event_kb: KB, failed_attempts: SCHEDULE.length };
  for (const [name, bytes] of Object.entries(ANSWER_BYTES))
    figures[`d1_bytes_with_${name}`] = await measure(bytes, events);
  return { figures, targets: {} };
}
