// Kills workerd again and again while events are published and delivered, then counts what arrived.
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { parseArgs } from "node:util";
import fc from "fast-check";
import { freePort } from "../dist/cli/local/ports.js";
import { startWorker } from "../dist/cli/local/worker.js";
import { generateSecrets } from "../dist/cli/secrets.js";
import { Recado } from "../dist/client/index.js";
import { startFlakyReceiver } from "./flaky-receiver.mjs";
import { EVENT } from "./publisher.mjs";
import { scratchFolder } from "./scratch.mjs";
import { addTenant } from "./senders/recado.mjs";

const RECEIVERS = 10;
const BATCH_SIZES = [1, 1, 1, 1, 10, 25];
/** Publishers stay this many events ahead at most, so that every kill hits both kinds of work. */
const LEAD = 300;
const SWEEP_MS = 2000;
const TIME_LIMIT_MS = 15 * 60_000;
/** After this long without progress, what has not arrived counts as lost. */
const STALL_MS = 60_000;

const option = (fallback) => ({ type: "string", default: fallback });
const { values } = parseArgs({
  options: { events: option("10000"), kills: option("20"), plan: option("paid") },
});
const [EVENTS, KILLS] = [Number(values.events), Number(values.kills)];
if (!Number.isInteger(EVENTS) || !Number.isInteger(KILLS) || EVENTS < 50 * (KILLS + 1))
  throw new Error("--events and --kills are whole numbers, with 50 events or more for each life.");

// Miniflare doesn't expose its workerd, so it is picked from the children of this process.
const children = [];
subscribe("child_process", ({ process: child }) => children.push(child));

const dice = (seed) => fc.sample(fc.noBias(fc.nat(99)), { seed, numRuns: 997 });
const receivers = await Promise.all(
  Array.from({ length: RECEIVERS }, (_, seed) => startFlakyReceiver(dice(seed))),
);
const options = {
  secrets: generateSecrets(),
  dataDir: scratchFolder(),
  port: await freePort(0),
  vars: { PLAN: values.plan },
};
let worker = await startWorker(options);
const policy = { retry_schedule: Array(30).fill(0.2) };
const urls = receivers.map(({ url }) => url);
const key = await addTenant(worker.url, options.secrets, urls, { policy });
const client = new Recado({ url: worker.url, key, retries: 0 });

const startedAt = Date.now();
const acknowledged = new Set();
const tally = { issued: 0, kills: 0, repeatedPublishes: 0 };
const sum = (read) => receivers.reduce((total, receiver) => total + read(receiver), 0);
const arrived = () => sum(({ accepted }) => accepted.size);
let progress = { arrived: 0, at: startedAt };
let restarting;

function hasGivenUp() {
  if (arrived() > progress.arrived) progress = { arrived: arrived(), at: Date.now() };
  return Date.now() > Math.min(progress.at + STALL_MS, startedAt + TIME_LIMIT_MS);
}

async function killAndRestart() {
  const workerd = children.findLast((child) => child.spawnfile.includes("workerd"));
  workerd.kill("SIGKILL");
  await once(workerd, "exit");
  console.error(`Kill ${++tally.kills}: ${acknowledged.size} acknowledged, ${arrived()} arrived`);
  await worker.stop();
  worker = await startWorker(options);
  restarting = undefined;
}

/** Repeats a publish that got no answer under the same keys, as a careful platform does. */
async function publishUntilAnswered(events) {
  for (; !hasGivenUp(); tally.repeatedPublishes++) {
    await restarting;
    try {
      return events.length > 1
        ? await client.events.publishBatch(events)
        : [await client.events.publish(events[0])];
    } catch (error) {
      if (error.status !== null && error.status !== 503) throw error;
    }
  }
  return [];
}

async function publish(size) {
  while (tally.issued < EVENTS && !hasGivenUp()) {
    if (acknowledged.size - arrived() / RECEIVERS > LEAD) {
      await pause(10);
      continue;
    }
    const events = Array.from({ length: Math.min(size, EVENTS - tally.issued) }, () => ({
      ...EVENT,
      idempotency_key: `event-${++tally.issued}`,
    }));
    for (const { id } of await publishUntilAnswered(events)) acknowledged.add(id);
    // The kill comes right after an answer, when an early acknowledgement would be lost.
    const isDue = acknowledged.size >= ((tally.kills + 1) * EVENTS) / (KILLS + 1);
    if (isDue && tally.kills < KILLS) restarting ??= killAndRestart();
  }
}

const withStatus = async (status) => (await client.deliveries.list({ status }).page()).data.length;
const sweeper = setInterval(() => restarting ?? worker.runCron().catch(() => {}), SWEEP_MS);
await Promise.all(BATCH_SIZES.map(publish));
await restarting;
while ((await withStatus("pending")) > 0 && !hasGivenUp()) await pause(200);
clearInterval(sweeper);

const missing = (ids, from) => [...ids].filter((id) => !from.has(id)).length;
const bodies = receivers.flatMap((receiver) => [...receiver.bodies]);
const ids = new Set(bodies.map((entry) => entry.split(" ")[0]));
const faults = {
  "Events never acknowledged": EVENTS - acknowledged.size,
  "Kills not made": KILLS - tally.kills,
  "Acknowledged deliveries lost": sum(({ accepted }) => missing(acknowledged, accepted)),
  "Events made twice by a repeated publish": missing(ids, acknowledged),
  "Second bodies for one event": new Set(bodies).size - ids.size,
  "Bad signatures": sum(({ forged }) => forged),
  "Left pending or exhausted": (await withStatus("pending")) + (await withStatus("exhausted")),
};
const duplicates = sum((receiver) => receiver.duplicates);
console.table({
  Kills: tally.kills,
  "Events acknowledged": acknowledged.size,
  "Publishes repeated": tally.repeatedPublishes,
  "Deliveries accepted": arrived(),
  "Requests that receivers failed": sum(({ failed }) => failed),
  Duplicates: duplicates,
  ...faults,
  Seconds: Math.round((Date.now() - startedAt) / 1000),
});
await Promise.all([worker, ...receivers].map(({ stop }) => stop()));
process.exitCode = Object.values(faults).some((found) => found !== 0) ? 1 : 0;
