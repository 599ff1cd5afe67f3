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

/** This is always true. It lets a query by endpoint use `deliveries_by_state`, which starts with the state. */
export const IN_ANY_STATE = stateIn(ALL_STATES);

/** Counts an endpoint's deliveries in these states. Without `upTo`, it reads them all. */
export function countIn(states: DeliveryState[], endpointId: EndpointId | SQL, upTo = -1): SQL {
  return sql`(SELECT count(*) FROM (SELECT 1 FROM deliveries INDEXED BY deliveries_by_state
    WHERE ${stateIn(states)} AND endpoint_id = ${endpointId} LIMIT ${upTo}))`;
}

/** Selects, as `id` and in order, the endpoints past `after` that have a delivery in `state`. */
export function endpointsIn(state: DeliveryState, after: string | SQL): SQL {
  const index = sql`deliveries INDEXED BY deliveries_by_state WHERE state = ${sql.raw(`'${state}'`)}`;
  return sql`SELECT value AS id FROM ${distinctValues("endpoint_id", index, after)}`;
}

export function inState(endpointId: EndpointId | SQL, state: DeliveryState): SQL {
  return sql`deliveries INDEXED BY deliveries_by_state
    WHERE state = ${sql.raw(`'${state}'`)} AND endpoint_id = ${endpointId}`;
}

export function retriesOf(endpointId: EndpointId | SQL): SQL {
  return sql`deliveries INDEXED BY deliveries_by_due
    WHERE state = 'retry' AND endpoint_id = ${endpointId}`;
}

/** Deliveries in these states wait in their endpoint's queue, so a disabled endpoint holds them back. */
export const QUEUE_STATES: DeliveryState[] = ["queued", "retry"];
