import { getTableColumns, type SQL, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import type { TenantId } from "../../contract/ids.js";
import * as schema from "../schema.js";
import { ALL_STATES } from "../shard/delivery-states.js";

/*
 * A tenant's rows in a shard, as a move or a backup copies them. A seq belongs to one database, so
 * none is copied: rows are matched by their ids, and get new seqs in the order in which they come.
 */

export type Row = Record<string, string | number | null>;

/** A table that can be large. It is read in pages, and triggers log what changes meanwhile. */
export interface HistoryTable {
  table: SQLiteTable;
  /** The column, first in `order` too, by which a row belongs to a tenant. */
  owner: "tenant_id" | "endpoint_id";
  /** The rest of the order in which rows are read, which an index must give. */
  order: string[];
  /** Conditions that each pick a part of the table, where that index starts with another column. */
  parts?: SQL[];
  /** The columns that the table's triggers log, to find a changed row again. */
  loggedKey: string[];
  /** The columns that identify a row in any database. */
  identity: string[];
  /** The columns that can make a row large. */
  bulky?: string[];
}

/** In the order in which they are copied: a delivery needs its event to be there. */
export const HISTORY_TABLES = {
  endpoints: {
    table: schema.endpoints,
    owner: "tenant_id",
    order: ["seq"],
    loggedKey: ["id"],
    identity: ["id"],
    bulky: ["url", "description", "event_types", "headers", "metadata", "filter", "conditions"],
  },
  events: {
    table: schema.events,
    owner: "tenant_id",
    order: ["environment", "received_at", "seq"],
    loggedKey: ["seq"],
    identity: ["tenant_id", "environment", "id"],
    bulky: ["body"],
  },
  deliveries: {
    table: schema.deliveries,
    owner: "endpoint_id",
    order: ["event_seq"],
    parts: ALL_STATES.map((state) => sql.raw(`t.state = '${state}'`)),
    loggedKey: ["event_seq", "endpoint_id"],
    identity: ["event_seq", "endpoint_id"],
    bulky: ["attempts"],
  },
  extra_keys: {
    table: schema.extraKeys,
    owner: "tenant_id",
    order: ["environment", "key"],
    loggedKey: ["tenant_id", "environment", "key"],
    identity: ["tenant_id", "environment", "key"],
  },
  attempt_stats: {
    table: schema.attemptStats,
    owner: "endpoint_id",
    order: ["hour", "outcome", "up_to_ms"],
    loggedKey: ["endpoint_id", "hour", "outcome", "up_to_ms"],
    identity: ["endpoint_id", "hour", "outcome", "up_to_ms"],
  },
  audit: {
    table: schema.audit,
    owner: "tenant_id",
    order: ["id"],
    loggedKey: ["id"],
    identity: ["id"],
    bulky: ["changes"],
  },
} satisfies Record<string, HistoryTable>;

export type HistoryName = keyof typeof HISTORY_TABLES;
export const HISTORY_NAMES = Object.keys(HISTORY_TABLES) as HistoryName[];

/** Tables in which a tenant has few rows. They are copied whole, with the last page. */
export const SMALL_TABLES = {
  retention: schema.retention,
  owed_mail: schema.owedMail,
  notice_outbox: schema.noticeOutbox,
  job_tallies: schema.jobTallies,
  poller_places: schema.pollerPlaces,
  poller_pages: schema.pollerPages,
  saved_answers: schema.savedAnswers,
  deleted_endpoint_ids: schema.deletedEndpointIds,
};

export type SmallName = keyof typeof SMALL_TABLES;
export const SMALL_NAMES = Object.keys(SMALL_TABLES) as SmallName[];

/** Some of a tenant's rows, by table. */
export type Rows = Partial<Record<HistoryName | SmallName, Row[]>>;

export function columnsOf(table: SQLiteTable): string[] {
  return Object.keys(getTableColumns(table)).map(toSnakeCase);
}

/** The values of `owner` that are the tenant's. */
export function ownersOf({ owner }: HistoryTable, tenantId: TenantId): SQL {
  return owner === "tenant_id"
    ? sql`(${tenantId})`
    : sql`(SELECT id FROM endpoints WHERE tenant_id = ${tenantId})`;
}
