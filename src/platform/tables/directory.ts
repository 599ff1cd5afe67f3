import { sql } from "drizzle-orm";
import {
  index,
  integer,
  primaryKey,
  sqliteTable,
  text,
  uniqueIndex,
} from "drizzle-orm/sqlite-core";
import type { Actor } from "../../contract/audit.js";
import type { Environment } from "../../contract/common.js";
import type { KeyId, TenantId } from "../../contract/ids.js";
import type { KeyScope } from "../../contract/keys.js";
import type { Locale, Policy, ProfileName } from "../../contract/tenants.js";

import { flag, json, seq } from "./columns.js";

/* What belongs to the whole deployment. A shard uses `tenants` too, for its copies. */

export const tenants = sqliteTable(
  "tenants",
  {
    seq: seq(),
    id: text().$type<TenantId>().notNull().unique(),
    name: text(),
    contactEmail: text(),
    locale: text().$type<Locale>().notNull(),
    profile: text().$type<ProfileName>().notNull(),
    /** Overrides only. */
    policy: json<Partial<Policy>>(),
    status: text().$type<"active" | "deleting">().notNull().default("active"),
    createdAt: integer().notNull(),
    /** Its placement. placement.ts says what a row means in each database. */
    shard: text().notNull().default("DB"),
    /** Rises with each move. */
    placementEpoch: integer("epoch").notNull().default(0),
    /** Its writes are refused, for the end of a move or during a restore. */
    isFenced: integer("is_paused", { mode: "boolean" }).notNull().default(false),
    /** Rises with each change of its settings. */
    version: integer().notNull().default(0),
    /** Set on creation if it is confined to one environment. Others exist in both. */
    environment: text().$type<Environment>(),
    /** A confined tenant's labels, which only the directory keeps. */
    uid: text(),
    metadata: text({ mode: "json" }).$type<Record<string, string>>(),
    updatedAt: integer(),
    /** The shard's last event when the tenant arrived, until its figures have passed over the copies. */
    copiedSeq: integer(),
  },
  (t) => [
    index("tenants_deleting").on(t.seq).where(sql`status = 'deleting'`),
    index("tenants_confined").on(t.environment, t.id).where(sql`environment IS NOT NULL`),
    uniqueIndex("tenants_by_uid").on(t.environment, t.uid).where(sql`uid IS NOT NULL`),
  ],
);

export const keys = sqliteTable(
  "keys",
  {
    seq: seq(),
    id: text().$type<KeyId>().notNull().unique(),
    hash: text().notNull().unique(),
    last4: text().notNull(),
    /** Null for a platform key. */
    tenantId: text().$type<TenantId>(),
    environment: text().$type<Environment>().notNull(),
    scopes: json<KeyScope[]>(),
    name: text(),
    createdAt: integer().notNull(),
    revokedAt: integer(),
  },
  (t) => [index("keys_by_tenant").on(t.tenantId)],
);

export const eventTypes = sqliteTable("event_types", {
  name: text().primaryKey(),
  description: text().notNull(),
  /** This and `schema` are JSON text, as it was written. */
  example: text(),
  schema: text(),
  enforce: flag(),
  /** The caller's own name for this version of the schema. */
  schemaVersion: text(),
  /** It is left out of tenants' catalogs. */
  archived: flag(),
  deprecated: flag(),
  /** Only test keys have written it, so a test key may change it. */
  isTestOnly: flag(),
  /** Format 1 stored no times. */
  createdAt: integer(),
  updatedAt: integer(),
});

/** Portal links, and the dashboard sessions that they or a key open. */
export const signIns = sqliteTable(
  "sign_ins",
  {
    hash: text().primaryKey(),
    kind: text().$type<"link" | "session">().notNull(),
    /** The id of the key that vouched for it, or the tag of the ADMIN_TOKEN that did. */
    issuer: text().notNull(),
    /** Null for the operator. */
    tenantId: text().$type<TenantId>(),
    environment: text().$type<Environment>(),
    scopes: json<KeyScope[]>(),
    expiresAt: integer().notNull(),
    /** Who the audit says it is. Format 1 stored none. */
    actor: text({ mode: "json" }).$type<Actor>(),
    /** What a portal link asked for. */
    locale: text().$type<Locale>(),
    returnUrl: text(),
  },
  (t) => [index("sign_ins_by_expiry").on(t.expiresAt)],
);

/** In the directory. Triggers count the tenants, and keepers report the sizes. */
export const shards = sqliteTable("shards", {
  name: text().primaryKey(),
  tenants: integer().notNull().default(0),
  sizeBytes: integer().notNull().default(0),
});

/** In the directory: one row, for the last restore that was started. */
export const restores = sqliteTable("restores", {
  id: integer().primaryKey(),
  backupId: text().notNull(),
  parts: integer().notNull(),
  nextPart: integer().notNull(),
});

/** See ../directory/endpoint-ids.ts. */
export const endpointIdClaims = sqliteTable(
  "endpoint_id_claims",
  { id: text().primaryKey(), tenantSeq: integer().notNull(), expiresAt: integer().notNull() },
  (t) => [index("endpoint_id_claims_by_expiry").on(t.expiresAt)],
);

/** See ../pauses.ts. */
export const pauses = sqliteTable(
  "pauses",
  {
    environment: text().$type<Environment>().notNull(),
    startedAt: integer().notNull(),
    endedAt: integer(),
    /** While an ended pause lets this shard's endpoints go, in the order of their ids: the last so far. */
    releasedThrough: text(),
  },
  (t) => [primaryKey({ columns: [t.environment, t.startedAt] })],
);

export type TenantRow = typeof tenants.$inferSelect;
export type KeyRow = typeof keys.$inferSelect;
export type SignInRow = typeof signIns.$inferSelect;
