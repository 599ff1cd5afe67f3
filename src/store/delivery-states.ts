import { type SQL, sql } from "drizzle-orm";
import type { DeliveryStatus } from "../contract/deliveries.js";
import type { DeliveryState } from "./schema.js";

export const STATES_OF: Record<DeliveryStatus, DeliveryState[]> = {
  pending: ["queued", "retry", "test"],
  delivered: ["delivered"],
  exhausted: ["exhausted"],
  canceled: ["canceled"],
};

export function statusOf(state: DeliveryState): DeliveryStatus {
  return state === "queued" || state === "retry" || state === "test" ? "pending" : state;
}

export const IS_PENDING = sql`state IN ('queued', 'retry', 'test')`;

export const IS_TEST = sql`(SELECT is_test FROM events WHERE seq = deliveries.event_seq)`;

/** The assignments that cancel a delivery. */
export const CANCEL = sql`state = 'canceled', next_attempt_at = NULL, revision = revision + 1`;

/** The assignments that make a delivery due at `time`, with a fresh retry schedule. */
export function requeueAt(time: SQL | number): SQL {
  return sql`state = CASE WHEN ${IS_TEST} THEN 'test' WHEN attempt_count = 0 THEN 'queued' ELSE 'retry' END,
    next_attempt_at = ${time}, step = 0, revision = revision + 1`;
}
