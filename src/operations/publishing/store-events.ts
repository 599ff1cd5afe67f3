import type { Published } from "../../contract/events.js";
import { wakeDispatchers } from "../../dispatch/stubs.js";
import type { Shard } from "../../store/databases.js";
import { isConstraintError } from "../../store/db.js";
import {
  findDuplicates,
  type Identity,
  isStaleTenantError,
  type NewEvent,
  type StoredEvent,
} from "../../store/shard/publishing.js";
import type { Runtime } from "../context.js";
import { commit } from "./group-commit.js";
import { sortOutReplays } from "./replays.js";

/** Each further try means that another publish took one of these ids or keys meanwhile. */
const MAX_TRIES = 6;

/**
 * Stores events and their deliveries, all or none. The usual case is one round trip: a replay
 * shows as a broken constraint, and only then are the stored events read. Safe to repeat.
 */
export async function storeEvents(
  rt: Runtime,
  shard: Shard,
  items: NewEvent[],
  inBatch: boolean,
): Promise<Published[]> {
  let stored: StoredEvent[] = [];
  for (let tries = 1; ; tries++) {
    const sorted = sortOutReplays(items, stored, inBatch);
    try {
      const created = await commit(rt, shard, sorted);
      // The publish that stored these may have ended before it woke anyone.
      const owed = stored.flatMap((event) => event.endpointIds);
      if (owed.length > 0) rt.defer(wakeDispatchers(rt.env, owed));

      const deliveries = new Map<Identity, number | undefined>([
        ...stored.map((event) => [event, event.endpointIds.length] as const),
        ...sorted.events.map((event, index) => [event, created[index]?.length] as const),
      ]);
      return sorted.answers.map(({ event, replayed }) => ({
        id: event.id,
        type: event.type,
        created_at: event.createdAt,
        deliveries: deliveries.get(event) ?? 0,
        replayed,
      }));
    } catch (error) {
      if (!isConstraintError(error) || isStaleTenantError(error) || tries === MAX_TRIES)
        throw error;
      stored = await findDuplicates(shard, items);
    }
  }
}
