import { type BadField, fieldsProblem, say } from "../../contract/problem.js";
import { canonicalText } from "../../lib/json-text.js";
import { unpackBody } from "../../platform/bodies.js";
import { dataOf } from "../../profiles/profile.js";
import type { EventIdentity, NewEvent, NewRows, StoredEvent } from "./publishing.sql.js";
import { fingerprintOf } from "./render.js";

export interface Sorted extends NewRows {
  /** Gives the event that each item stands for, and whether an earlier call or item made it. */
  answers: { event: EventIdentity; replayed: boolean }[];
}

/** An id and a key are each unique within a tenant's environment. */
function namesOf({ tenantId, environment, id, idempotencyKey }: EventIdentity): string[] {
  const account = `${tenantId} ${environment}`;
  return idempotencyKey
    ? [`${account} id ${id}`, `${account} key ${idempotencyKey}`]
    : [`${account} id ${id}`];
}

/** Languages write the same data differently: with `\u00e9` for `é`, or the keys in another order. */
async function isRespelling(item: NewEvent, event: EventIdentity): Promise<boolean> {
  const body = event.packed ? await unpackBody(event.packed) : event.body;
  if (!body) return false;
  const data = dataOf(body);
  const hasSameTerms = event.fingerprint === (await fingerprintOf(item.terms, data));
  return hasSameTerms && canonicalText(data) === canonicalText(dataOf(item.body));
}

/**
 * Sorts items into new events and replays, given the stored events that share a name with any of
 * them. Throws if a key or an id stands for another event, or for a withdrawn one.
 */
export async function sortOutReplays(
  items: NewEvent[],
  stored: StoredEvent[],
  inBatch: boolean,
): Promise<Sorted> {
  const byName = new Map<string, EventIdentity>(
    stored.flatMap((event) => namesOf(event).map((name) => [name, event] as const)),
  );
  const sorted: Sorted = { answers: [], events: [], extraKeys: [] };
  const seenIds = new Set<string>();
  const conflicts: BadField[] = [];

  for (const [index, item] of items.entries()) {
    const [idName = "", keyName] = namesOf(item);
    const withKey = keyName ? byName.get(keyName) : undefined;
    const event: EventIdentity = withKey ?? byName.get(idName) ?? item;
    // A withdrawn event's data is erased, so a repeat of it can't be told from a correction.
    const isSame =
      !event.isWithdrawn &&
      (!item.namedBy || event.id === item.id) &&
      (event.fingerprint === item.fingerprint || (await isRespelling(item, event)));
    if (!isSame) {
      const detail = event.isWithdrawn ? say.keyOfWithdrawnEvent : say.keyOfOtherEvent;
      const field = !withKey ? "id" : inBatch ? "idempotency_key" : "Idempotency-Key";
      conflicts.push(
        inBatch ? { field: `events[${index}].${field}`, detail, index } : { field, detail },
      );
      continue;
    }
    if (event === item) sorted.events.push(item);
    else if (keyName && !withKey) sorted.extraKeys.push(item);
    if (event.id === item.id) for (const name of namesOf(item)) byName.set(name, event);

    // An event that this very call stored, on a try whose answer was lost, is no replay.
    const isOurs = event.id === item.id && event.namedBy === item.namedBy && !seenIds.has(idName);
    seenIds.add(idName);
    sorted.answers.push({ event, replayed: !isOurs });
  }
  if (conflicts.length === 0) return sorted;
  const areWithdrawn = conflicts.every(({ detail }) => detail === say.keyOfWithdrawnEvent);
  throw fieldsProblem(areWithdrawn ? "event_withdrawn" : "idempotency_conflict", conflicts);
}
