import { type SQL, sql } from "drizzle-orm";

/** For a query in which only `endpoints` has a `status`. */
export const NOT_DELETED = sql`status IN ('enabled', 'disabled')`;

export function isDeleted(endpoint: { status: string }): boolean {
  return endpoint.status === "deleting" || endpoint.status === "deleted";
}

export const IS_FAILING = sql`(failing_since IS NOT NULL OR fault IS NOT NULL)`;

/** Of a row of `events` by that alias. */
export function isWithdrawn(event: string): SQL {
  return sql.raw(`(${event}.size = 0)`);
}
