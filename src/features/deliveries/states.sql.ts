import { type SQL, sql } from "drizzle-orm";
import type { DeliveryStatus } from "../../contract/deliveries.js";
import type { EndpointId } from "../../contract/ids.js";
import { distinctValues } from "../../platform/d1/db.js";
import type { DeliveryState } from "../../platform/tables/index.js";

export const PENDING_STATES: DeliveryState[] = ["queued", "retry", "test"];

export const STATES_OF: Record<DeliveryStatus, DeliveryState[]> = {
  pending: PENDING_STATES,
  delivered: ["delivered"],
  exhausted: ["exhausted"],
  canceled: ["canceled"],
};

export const ALL_STATES = Object.values(STATES_OF).flat();

export function statusOf(state: DeliveryState): DeliveryStatus {
  return PENDING_STATES.includes(state) ? "pending" : (state as DeliveryStatus);
}

function stateIn(states: DeliveryState[]): SQL {
  return sql.raw(`state IN ('${states.join("', '")}')`);
}

export const IS_PENDING = stateIn(PENDING_STATES);

/** Always true. It lets a query by endpoint use `deliveries_by_state`, which starts with the state. */
export const IN_ANY_STATE = stateIn(ALL_STATES);

/** How many deliveries an endpoint has in these states. Without `upTo`, it reads them all. */
export function countIn(states: DeliveryState[], endpointId: EndpointId | SQL, upTo = -1): SQL {
  return sql`(SELECT count(*) FROM (SELECT 1 FROM deliveries INDEXED BY deliveries_by_state
    WHERE ${stateIn(states)} AND endpoint_id = ${endpointId} LIMIT ${upTo}))`;
}

/** Selects, as `id` and in order, the endpoints past `after` that have a delivery in `state`. */
export function endpointsIn(state: DeliveryState, after: string | SQL): SQL {
  const index = sql`deliveries INDEXED BY deliveries_by_state WHERE state = ${sql.raw(`'${state}'`)}`;
  return sql`SELECT value AS id FROM ${distinctValues("endpoint_id", index, after)}`;
}

const IS_TEST = sql`(SELECT is_test FROM events WHERE seq = deliveries.event_seq)`;

/** The assignments that cancel a delivery. */
export const CANCEL = sql`state = 'canceled', next_attempt_at = NULL, revision = revision + 1`;

/** The assignments that make a delivery due at `time`, with a fresh retry schedule. */
export function requeueAt(time: SQL | number): SQL {
  return sql`state = CASE WHEN ${IS_TEST} THEN 'test' WHEN attempt_count = 0 THEN 'queued' ELSE 'retry' END,
    next_attempt_at = ${time}, step = 0, revision = revision + 1`;
}

export function inState(endpointId: EndpointId | SQL, state: DeliveryState): SQL {
  return sql`deliveries INDEXED BY deliveries_by_state
    WHERE state = ${sql.raw(`'${state}'`)} AND endpoint_id = ${endpointId}`;
}

export function retries(endpointId: EndpointId | SQL): SQL {
  return sql`deliveries INDEXED BY deliveries_by_due
    WHERE state = 'retry' AND endpoint_id = ${endpointId}`;
}

/** What a disabled endpoint holds back. */
export const HELD_STATES: DeliveryState[] = ["queued", "retry"];

/** For a delivery of the event `e`. */
export const NEW_DELIVERY_ID = sql`printf('ent_%012x', e.received_at) || lower(hex(randomblob(10)))`;
