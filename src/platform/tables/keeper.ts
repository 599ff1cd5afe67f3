import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Environment } from "../../contract/common.js";
import type { JobId, TenantId } from "../../contract/ids.js";
import type { JobKind, JobStatus } from "../../contract/jobs.js";

import { json, seq } from "./columns.js";

/* What keepers, jobs and copies work with. */

/** One row, which says which database this is. */
export const identity = sqliteTable("identity", {
  id: integer().primaryKey(),
  deploymentId: text().notNull(),
  name: text().notNull(),
  /** The endpoint after which the sweep goes on. */
  sweepAfter: text().notNull().default(""),
  storageWarnedAt: integer().notNull().default(0),
  /** JSON, from shard/figures.ts: the keeper's figures, and the last sweep's and this one's lateness. */
  figures: text(),
  lateness: text(),
  sweepLateness: text(),
});

/** One row, while this database has yet to be scrubbed. See shard/scrubbing.ts. */
export const scrubs = sqliteTable("scrubs", {
  id: integer().primaryKey(),
  dueAt: integer().notNull(),
  /** The table that is being walked, and the last row that was seen. */
  tableName: text().notNull().default("events"),
  afterRowid: integer().notNull().default(0),
});

/** Tenants whose row here has news for their row in another database. */
export const unsyncedTenants = sqliteTable("unsynced_tenants", {
  tenantId: text().$type<TenantId>().primaryKey(),
});

/** Long work, which the shard's keeper does in steps. */
export const jobs = sqliteTable(
  "jobs",
  {
    id: text().$type<JobId>().primaryKey(),
    kind: text().$type<JobKind>().notNull(),
    status: text().$type<JobStatus>().notNull(),
    matched: integer().notNull(),
    done: integer().notNull().default(0),
    detail: text(),
    /** Whatever its kind needs in order to go on. */
    state: json<unknown>(),
    /** Rises as each step begins. */
    step: integer().notNull().default(0),
    /** Steps in a row that have failed. */
    failures: integer().notNull().default(0),
    /** Null once it has no step left. */
    dueAt: integer(),
    createdAt: integer().notNull(),
    finishedAt: integer(),
    /** The account that started it. Null for the admin. */
    tenantId: text().$type<TenantId>(),
    environment: text().$type<Environment>(),
  },
  (t) => [index("jobs_by_due").on(t.dueAt, t.finishedAt)],
);

/** The moves and backups that are reading a tenant. */
export const copies = sqliteTable(
  "copies",
  {
    tenantId: text().$type<TenantId>().notNull(),
    id: text().notNull(),
    expiresAt: integer(),
    /** The last entry of the change log in the page that is being read. */
    pageEnd: integer(),
  },
  (t) => [primaryKey({ columns: [t.tenantId, t.id] })],
);

/** Rows that were written while their tenant was being copied. Triggers fill it. */
export const changes = sqliteTable(
  "changes",
  {
    seq: seq(),
    tenantId: text().$type<TenantId>().notNull(),
    tableName: text().notNull(),
    /** A JSON array. */
    key: text().notNull(),
    /** Roughly the row's size when it was written. Only format 2's code reads it. */
    bytes: integer().notNull(),
  },
  (t) => [index("changes_by_tenant").on(t.tenantId)],
);

export type TransitState = "arriving" | "arrived" | "leaving" | "discarding";

/** See copying/transits.ts. */
export const transits = sqliteTable("transits", {
  tenantId: text().$type<TenantId>().primaryKey(),
  tenantSeq: integer().notNull(),
  copyId: text().notNull(),
  state: text().$type<TransitState>().notNull(),
  step: integer().notNull().default(0),
  /** How many events have arrived, and the highest seq of the shard when they were last counted. */
  events: integer().notNull().default(0),
  countedSeq: integer().notNull().default(0),
});

/** See shard/tallies.ts. */
export const jobCounts = sqliteTable(
  "job_tallies",
  {
    tenantId: text().$type<TenantId>().notNull(),
    jobId: text().$type<JobId>().notNull(),
    done: integer().notNull(),
    /** For a recovery: how many of those that it queued have arrived since. A trigger counts them. */
    arrived: integer().notNull().default(0),
  },
  (t) => [primaryKey({ columns: [t.tenantId, t.jobId] }), index("job_tallies_by_job").on(t.jobId)],
);

export type JobRow = typeof jobs.$inferSelect;
