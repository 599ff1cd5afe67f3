import type { FieldError } from "../contract/common.js";
import type { EventInput, Published } from "../contract/events.js";
import { type EndpointId, newId } from "../contract/ids.js";
import { MAX_DATA_BYTES } from "../contract/limits.js";
import { fieldProblem, fieldsProblem } from "../contract/problem.js";
import { OPERATOR } from "../contract/tenants.js";
import { wakeDispatchers } from "../dispatch/stubs.js";
import { sha256Hex, utf8 } from "../lib/bytes.js";
import { causeOf, log } from "../lib/log.js";
import { PROFILES } from "../profiles/index.js";
import { openShard } from "../store/databases.js";
import { isConstraintError, isTransientError } from "../store/db.js";
import {
  findDuplicates,
  type Identity,
  isStaleTenantError,
  type NewEvent,
} from "../store/shard/publishing.js";
import type { Account, Runtime } from "./context.js";
import { commitEvents } from "./group-commit.js";

/** An event to publish, whose `data` is JSON text without white space. */
export interface Draft extends Omit<EventInput, "data"> {
  data: string;
  idempotency_key?: string | null;
  /** Part of what its idempotency key stands for, when a whole batch shares the key. */
  batchSize?: number;
}

export interface Prepared {
  event: NewEvent;
  hasOwnId: boolean;
}

/** Renders a draft that a caller wants published. */
export function prepare(account: Account, draft: Draft): Promise<Prepared> {
  if (account.tenantId === OPERATOR) {
    throw fieldProblem("forbidden", "tenant_id", `only Recado publishes to ${OPERATOR}`);
  }
  return render(account, draft);
}

export async function render(account: Account, draft: Draft): Promise<Prepared> {
  const { tenant, tenantId, environment } = account;
  const { type, data, reference = null, idempotency_key: idempotencyKey = null } = draft;
  const dataBytes = utf8(data).length;
  if (dataBytes > MAX_DATA_BYTES) {
    const detail = `is ${dataBytes} bytes, over the limit of ${MAX_DATA_BYTES}; send ids, not whole records`;
    throw fieldProblem("payload_too_large", "data", detail);
  }
  const profile = PROFILES[tenant.profile];
  const id = draft.id ?? newId("evt");
  const ownTime = draft.created_at ? Date.parse(draft.created_at) : null;
  const createdAt = profile.formatTime(ownTime ?? Date.now());
  const body = profile.render({ id, type, createdAt, environment, data });
  const hasOwnId = Boolean(draft.id);
  // An event with its own id is the same event in a batch of any size.
  const batchSize = hasOwnId ? undefined : draft.batchSize;
  const fingerprint =
    hasOwnId || idempotencyKey
      ? await sha256Hex(JSON.stringify([type, ownTime, reference, batchSize]) + data)
      : null;
  // The envelope is ASCII.
  const size = dataBytes + body.length - data.length;
  const identity = { tenant, tenantId, environment, id, idempotencyKey, fingerprint };
  return { event: { ...identity, type, reference, createdAt, body, size }, hasOwnId };
}

type Known = Identity & { endpointIds: EndpointId[] };

interface Plan {
  /** What each item is, once stored, and whether an earlier publish or item made it. */
  answers: { known: Known; replayed: boolean }[];
  fresh: (NewEvent & Known)[];
}

function namesOf({ tenantId, environment, id, idempotencyKey }: Identity): string[] {
  const scope = `${tenantId} ${environment}`;
  return idempotencyKey
    ? [`${scope} id ${id}`, `${scope} key ${idempotencyKey}`]
    : [`${scope} id ${id}`];
}

/** Sorts items into new events and replays. Throws if a key or id stands for another event. */
function plan(items: Prepared[], stored: Known[], inBatch: boolean): Plan {
  const byName = new Map(
    stored.flatMap((known) => namesOf(known).map((name) => [name, known] as const)),
  );
  const result: Plan = { answers: [], fresh: [] };
  const conflicts: FieldError[] = [];
  items.forEach(({ event, hasOwnId }, index) => {
    const [sameId, sameKey] = namesOf(event).map((name) => byName.get(name));
    const duplicate = sameKey ?? sameId;
    if (!duplicate) {
      const known = { ...event, endpointIds: [] };
      for (const name of namesOf(event)) byName.set(name, known);
      result.fresh.push(known);
      result.answers.push({ known, replayed: false });
    } else if (
      duplicate.fingerprint === event.fingerprint &&
      (!hasOwnId || duplicate.id === event.id)
    ) {
      // An id that Recado made can be stored already only by this call, whose answer was lost.
      result.answers.push({ known: duplicate, replayed: hasOwnId || duplicate.id !== event.id });
    } else {
      const detail = "was used for a different event; send the same event, or a new key or id";
      const field = !sameKey ? "id" : inBatch ? "idempotency_key" : "Idempotency-Key";
      conflicts.push(
        inBatch ? { field: `events[${index}].${field}`, detail, index } : { field, detail },
      );
    }
  });
  if (conflicts.length > 0) throw fieldsProblem("idempotency_conflict", conflicts);
  return result;
}

const STORE_TRIES = 6;

/**
 * Stores events and their deliveries, all or none. The usual case is one round trip: a replay
 * shows as a broken constraint, and only then are the stored events read.
 */
export async function publish(
  rt: Runtime,
  items: Prepared[],
  inBatch = false,
): Promise<Published[]> {
  let stored: Known[] = [];
  for (let tries = 1; ; tries++) {
    const { answers, fresh } = plan(items, stored, inBatch);
    try {
      const created = await commitEvents(rt, fresh);
      fresh.forEach((event, index) => {
        event.endpointIds = created[index]?.map((delivery) => delivery.endpointId) ?? [];
      });
      // The publish that stored these may have ended before it woke anyone.
      const owed = stored.flatMap((known) => known.endpointIds);
      if (owed.length > 0) rt.defer(wakeDispatchers(rt.env, owed));
      return answers.map(({ known: { id, type, createdAt, endpointIds }, replayed }) => ({
        id,
        type,
        created_at: createdAt,
        deliveries: endpointIds.length,
        replayed,
      }));
    } catch (error) {
      const mayBeStored = isConstraintError(error) || isTransientError(error);
      if (!mayBeStored || isStaleTenantError(error) || tries === STORE_TRIES) throw error;
      if (isTransientError(error))
        log("warn", "publish.retried", { request_id: rt.requestId, cause: causeOf(error) });
      stored = await findDuplicates(
        await openShard(rt.env),
        items.map((item) => item.event),
      );
    }
  }
}
