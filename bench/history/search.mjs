import { randomInt } from "node:crypto";
import { generateSecrets } from "../../dist/cli/secrets.js";
import { atMost, percentile } from "../figures.mjs";
import { withDeployment } from "../scale/deployment.mjs";
import { scratchFolder } from "../scratch.mjs";
import { archivePages } from "./archive-pages.mjs";
import { startCounted } from "./counting.mjs";
import { FIRST_REFERENCE } from "./expired-orders.mjs";
import { makeLongArchive } from "./long-archive.mjs";
import { scaled } from "./order-publisher.mjs";

const EVENTS = 1_000_000;
/** The smallest orders are the quickest to archive. Larger ones make more segments, with as many hashes in all. */
const KB = 1;
const SEARCHES = 300;

/** Searches the whole archive with no period, and goes on to its end after a match. */
async function search(worker, secrets, tenant, { reference, expected }) {
  const found = [];
  let [requests, ms] = [0, 0];
  const counts = await worker.count(async () => {
    const startedAt = performance.now();
    for await (const page of archivePages(worker, secrets, tenant, { reference })) {
      requests++;
      found.push(...page);
    }
    ms = performance.now() - startedAt;
  });
  if (found.length !== expected || found.some((event) => event.reference !== reference))
    throw new Error(`The search for ${reference} found ${found.length} events, or a wrong one.`);
  return { segments_opened: counts.r2_get, requests, rows_read: counts.rows_read, ms };
}

function summaryOf(values) {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  return { mean, median: percentile(values, 0.5), worst: Math.max(...values) };
}

/** Searches for references that one event has, and for those that none has. */
export async function measureSearch({ sink, scale }) {
  const [events, searches] = [scaled(EVENTS, scale), scaled(SEARCHES, scale)];
  const stored = { secrets: generateSecrets(), dataDir: scratchFolder() };
  const { tenant, segments } = await makeLongArchive(stored, sink, KB, events);
  const among = (first) => String(first + randomInt(events));
  const kinds = {
    present: () => ({ reference: among(FIRST_REFERENCE), expected: 1 }),
    absent: () => ({ reference: among(FIRST_REFERENCE + events), expected: 0 }),
  };
  return withDeployment({ start: startCounted, ...stored }, async ({ worker }) => {
    const run = (sought) => search(worker, stored.secrets, tenant, sought());
    // The first request opens the databases, which is no search's cost.
    await run(kinds.present);
    const [figures, targets] = [{ events, segments, searches_of_each_kind: searches }, {}];
    for (const [kind, sought] of Object.entries(kinds)) {
      const results = [];
      while (results.length < searches) results.push(await run(sought));
      for (const name of Object.keys(results[0]))
        figures[`${kind}_${name}`] = summaryOf(results.map((result) => result[name]));
      const { worst } = figures[`${kind}_segments_opened`];
      targets[`most_segments_opened_if_${kind}`] = atMost(3, worst);
    }
    return { figures, targets };
  });
}
