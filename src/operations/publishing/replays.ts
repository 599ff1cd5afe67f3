import type { FieldError } from "../../contract/common.js";
import { fieldsProblem } from "../../contract/problem.js";
import type { Identity, NewEvent, NewRows, StoredEvent } from "../../store/shard/publishing.js";

export interface Sorted extends NewRows {
  /** The event that each item is, and whether an earlier call or item made it. */
  answers: { event: Identity; replayed: boolean }[];
}

/** An id and a key are each unique within a tenant's environment. */
function namesOf({ tenantId, environment, id, idempotencyKey }: Identity): string[] {
  const scope = `${tenantId} ${environment}`;
  return idempotencyKey
    ? [`${scope} id ${id}`, `${scope} key ${idempotencyKey}`]
    : [`${scope} id ${id}`];
}

/**
 * Sorts items into new events and replays, given the stored events that share a name with any of
 * them. Throws if a key or an id stands for another event.
 */
export function sortOutReplays(items: NewEvent[], stored: StoredEvent[], inBatch: boolean): Sorted {
  const byName = new Map<string, Identity>(
    stored.flatMap((event) => namesOf(event).map((name) => [name, event] as const)),
  );
  const sorted: Sorted = { answers: [], events: [], extraKeys: [] };
  const seenIds = new Set<string>();
  const conflicts: FieldError[] = [];

  items.forEach((item, index) => {
    const [idName = "", keyName] = namesOf(item);
    const withKey = keyName ? byName.get(keyName) : undefined;
    const event: Identity = withKey ?? byName.get(idName) ?? item;
    // What a withdrawn event said is erased, so any data is a replay of it.
    const isSameData = event.isWithdrawn || event.fingerprint === item.fingerprint;
    if (!isSameData || (item.namedBy && event.id !== item.id)) {
      const detail = "was used for a different event; send the same event, or a new key or id";
      const field = !withKey ? "id" : inBatch ? "idempotency_key" : "Idempotency-Key";
      conflicts.push(
        inBatch ? { field: `events[${index}].${field}`, detail, index } : { field, detail },
      );
      return;
    }
    if (event === item) sorted.events.push(item);
    else if (keyName && !withKey) sorted.extraKeys.push(item);
    if (event.id === item.id) for (const name of namesOf(item)) byName.set(name, event);

    // An event that this very call stored, on a try whose answer was lost, is no replay.
    const isOurs = event.id === item.id && event.namedBy === item.namedBy && !seenIds.has(idName);
    seenIds.add(idName);
    sorted.answers.push({ event, replayed: !isOurs });
  });
  if (conflicts.length > 0) throw fieldsProblem("idempotency_conflict", conflicts);
  return sorted;
}
