import { type SQL, sql } from "drizzle-orm";

/** Use this in a query in which only `endpoints` has a `status`. */
export const NOT_DELETED = sql`status IN ('enabled', 'disabled')`;

export function isDeleted(endpoint: { status: string }): boolean {
  return endpoint.status === "deleting" || endpoint.status === "deleted";
}

export const IS_FAILING = sql`(failing_since IS NOT NULL OR fault IS NOT NULL)`;

/** Is true if the row of `events` with that alias has been withdrawn. */
export function isWithdrawn(event: string): SQL {
  return sql.raw(`(${event}.size = 0)`);
}
