import { sql } from "drizzle-orm";
import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AttemptError } from "../../contract/deliveries.js";
import type { DisabledReason, EndpointFault } from "../../contract/endpoints.js";
import type { EndpointId } from "../../contract/ids.js";
import { accountColumns, flag, json, seq } from "../../platform/tables/columns.js";
import type { Condition } from "./filter-conditions.js";
import { SETTING_COLUMNS } from "./settings.js";

export interface StoredSecret {
  sealed: string;
  /** Null for the current secret. */
  expiresAt: number | null;
  /** Only an Ed25519 key has one. */
  publicKey?: string;
}

export const endpoints = sqliteTable(
  "endpoints",
  {
    seq: seq(),
    id: text().$type<EndpointId>().notNull().unique(),
    ...accountColumns(),
    ...SETTING_COLUMNS,
    /** Newest first. */
    secrets: json<StoredSecret[]>(),
    /** `deleting` until its dispatcher has confirmed. The row stays as long as its deliveries. */
    status: text().$type<"enabled" | "disabled" | "deleting" | "deleted">().notNull(),
    disabledReason: text().$type<DisabledReason>(),
    disabledAt: integer(),
    /** Rises on enabling and with a new URL, so that older attempts can't touch the new streak. */
    streakEpoch: integer().notNull().default(0),
    failures: integer().notNull().default(0),
    failingSince: integer(),
    warned: flag(),
    /** The error of the streak's latest failure. */
    lastError: text().$type<AttemptError>(),
    /** Recado's own fault, while one holds up its dispatcher. */
    fault: text().$type<EndpointFault>(),
    /** Rises with each edit, which is stored only if it started from the latest version. */
    version: integer().notNull().default(1),
    createdAt: integer().notNull(),
    /** `filter`, in the form that matching.sql.ts reads. */
    conditions: text({ mode: "json" }).$type<Condition[]>(),
    /** Null until a caller changes it. */
    updatedAt: integer(),
    /** Rises with each new URL. See `pastUrls`. */
    urlVersion: integer().notNull().default(0),
  },
  (t) => [
    index("endpoints_by_scope").on(t.tenantId, t.environment, t.status),
    index("endpoints_by_status").on(t.status),
    index("endpoints_failing").on(t.status).where(sql`failing_since IS NOT NULL`),
  ],
);

export type EndpointRow = typeof endpoints.$inferSelect;
