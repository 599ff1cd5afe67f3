import type { SQL } from "drizzle-orm";
import { DAY } from "../lib/time.js";
import { rulesOf } from "../profiles/index.js";
import type { Shard } from "../store/databases.js";
import {
  type ExpiredEvent,
  endPassStatements,
  findDueScopes,
  findExpired,
  pruneStatements,
} from "../store/shard/retention.js";

/** Each round is three D1 queries. */
const ROUNDS = 9;
const SCOPES_PER_ROUND = 20;
/** Events and deliveries together, shared among the round's scopes. */
const ROWS_PER_ROUND = 3000;

/** The first events that fit in `rows` with their deliveries, and one at least. */
function fitting(events: ExpiredEvent[], rows: number): ExpiredEvent[] {
  let used = 0;
  return events.filter((event, index) => {
    used += 1 + event.deliveries;
    return index === 0 || used <= rows;
  });
}

/** Removes what retention no longer keeps, in bounded steps. The next run carries on. */
export async function prune(shard: Shard): Promise<void> {
  for (let round = 0; round < ROUNDS; round++) {
    const scopes = await findDueScopes(shard, SCOPES_PER_ROUND);
    if (scopes.length === 0) return;
    const passes = scopes.map((scope) => ({
      scope,
      period: rulesOf(scope.tenant).policy.retention_days * DAY,
    }));
    const share = Math.floor(ROWS_PER_ROUND / passes.length);
    const expired = await findExpired(shard, passes, share);
    await shard.batch(
      passes.flatMap((pass, index): SQL[] => {
        const found = expired[index] ?? [];
        const taken = fitting(found, share);
        const isLast = taken.length === found.length && found.length < share;
        return [...pruneStatements(pass, taken), ...(isLast ? endPassStatements(pass) : [])];
      }),
    );
  }
}
