import { sql } from "drizzle-orm";
import {
  index,
  integer,
  primaryKey,
  real,
  sqliteTable,
  text,
  uniqueIndex,
} from "drizzle-orm/sqlite-core";
import type { Actor } from "../contract/audit.js";
import type { Environment } from "../contract/common.js";
import type { Attempt, AttemptError } from "../contract/deliveries.js";
import type { DisabledReason, EndpointFault, Ordering } from "../contract/endpoints.js";
import type { DeliveryId, EndpointId, EventId, JobId, KeyId, TenantId } from "../contract/ids.js";
import type { JobKind, JobStatus } from "../contract/jobs.js";
import type { KeyScope } from "../contract/keys.js";
import type { Locale, Policy, ProfileName } from "../contract/tenants.js";

/*
 * Times are Unix milliseconds. D1 bills each index entry as a written row, so think twice before
 * adding an index to events or deliveries. There are no foreign keys: erasure and retention
 * delete in bounded steps, which a cascade would not.
 *
 * Drizzle can't declare WITHOUT ROWID, so the migration adds it to deliveries and attempt_stats.
 */

const seq = () => integer().primaryKey({ autoIncrement: true });
const json = <Value>() => text({ mode: "json" }).$type<Value>().notNull();
const flag = () => integer({ mode: "boolean" }).notNull().default(false);
const scope = () => ({
  tenantId: text().$type<TenantId>().notNull(),
  environment: text().$type<Environment>().notNull(),
});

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
    /** Its home. home.ts says what a row means in each database. */
    shard: text().notNull().default("DB"),
    /** Rises with each move. */
    epoch: integer().notNull().default(0),
    /** Its writes are refused, for the end of a move or during a restore. */
    isPaused: flag(),
    /** Rises with each change of its settings. */
    version: integer().notNull().default(0),
  },
  (t) => [index("tenants_deleting").on(t.seq).where(sql`status = 'deleting'`)],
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

export interface StoredSecret {
  sealed: string;
  /** Null for the current secret. */
  expiresAt: number | null;
}

export const endpoints = sqliteTable(
  "endpoints",
  {
    seq: seq(),
    id: text().$type<EndpointId>().notNull().unique(),
    ...scope(),
    url: text().notNull(),
    description: text(),
    eventTypes: json<string[]>(),
    /** Sealed values by name. */
    headers: json<Record<string, string>>(),
    /** Newest first. */
    secrets: json<StoredSecret[]>(),
    ordering: text().$type<Ordering>().notNull(),
    maxInFlight: integer().notNull(),
    rateLimit: real(),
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
  },
  (t) => [
    index("endpoints_by_scope").on(t.tenantId, t.environment, t.status),
    index("endpoints_by_status").on(t.status),
    index("endpoints_failing").on(t.status).where(sql`failing_since IS NOT NULL`),
  ],
);

export const events = sqliteTable(
  "events",
  {
    seq: seq(),
    ...scope(),
    id: text().$type<EventId>().notNull(),
    type: text().notNull(),
    reference: text(),
    idempotencyKey: text(),
    /** A hash of what was published, kept when a key or the publisher's id may replay it. */
    fingerprint: text(),
    isTest: flag(),
    /** The time in the body, as written there. */
    createdAt: text().notNull(),
    /** Never falls within a scope, so ordering by it and then by seq is ordering by seq. */
    receivedAt: integer().notNull(),
    /** Set when retention cancels its deliveries. */
    keepUntil: integer(),
    /** 0 once it is withdrawn, and then its body is empty. */
    size: integer().notNull(),
    /** Reading a column that comes after this one walks the body's overflow pages. */
    body: text().notNull(),
    /** The request that gave it its own id, which can then tell its own write from a replay. */
    namedBy: text(),
  },
  (t) => [
    uniqueIndex("events_by_id").on(t.tenantId, t.environment, t.id),
    index("events_by_time").on(t.tenantId, t.environment, t.receivedAt),
    index("events_by_type").on(t.tenantId, t.environment, t.type),
    uniqueIndex("events_by_key")
      .on(t.tenantId, t.environment, t.idempotencyKey)
      .where(sql`idempotency_key IS NOT NULL`),
    index("events_by_reference")
      .on(t.tenantId, t.environment, t.reference)
      .where(sql`reference IS NOT NULL`),
  ],
);

/**
 * Idempotency keys that were first seen on a replay by id. Triggers keep a key from being both here
 * and on an event, and delete these with their event.
 */
export const extraKeys = sqliteTable(
  "extra_keys",
  { ...scope(), key: text().notNull(), eventId: text().$type<EventId>().notNull() },
  (t) => [
    primaryKey({ columns: [t.tenantId, t.environment, t.key] }),
    index("extra_keys_by_event").on(t.tenantId, t.environment, t.eventId),
  ],
);

/**
 * The API's `pending` is three queues: `queued` awaits its first attempt, in publish order;
 * `retry` awaits its time; `test` goes ahead of both, even while the endpoint is disabled.
 */
export type DeliveryState = "queued" | "retry" | "test" | "delivered" | "exhausted" | "canceled";

export const deliveries = sqliteTable(
  "deliveries",
  {
    eventSeq: integer().notNull(),
    endpointId: text().$type<EndpointId>().notNull(),
    id: text().$type<DeliveryId>().notNull().unique(),
    state: text().$type<DeliveryState>().notNull(),
    nextAttemptAt: integer(),
    attemptCount: integer().notNull().default(0),
    /** Waits of the retry schedule used so far. */
    step: integer().notNull().default(0),
    /** Rises with each resend or cancel, so that an attempt in flight can't undo it. */
    revision: integer().notNull().default(0),
    /** Bulk changes up to this one leave it alone: it was resent or canceled after they began. */
    lastBulkSeq: integer().notNull().default(0),
    attempts: json<Attempt[]>().default([]),
    /** Its event was withdrawn. A trigger then keeps it from becoming pending again. */
    isWithdrawn: flag(),
  },
  (t) => [
    primaryKey({ columns: [t.eventSeq, t.endpointId] }),
    index("deliveries_by_state").on(t.state, t.endpointId, t.eventSeq),
    index("deliveries_by_due")
      .on(t.endpointId, t.nextAttemptAt, t.eventSeq)
      .where(sql`state = 'retry'`),
  ],
);

/** A histogram of attempts. */
export const attemptStats = sqliteTable(
  "attempt_stats",
  {
    endpointId: text().$type<EndpointId>().notNull(),
    hour: integer().notNull(),
    /** `success`, or the attempt's error. */
    outcome: text().notNull(),
    upToMs: integer().notNull(),
    count: integer().notNull(),
  },
  (t) => [primaryKey({ columns: [t.endpointId, t.hour, t.outcome, t.upToMs] })],
);

/** Work on one endpoint's deliveries in one state, done oldest first, a bounded step at a time. */
export const bulkChanges = sqliteTable(
  "bulk_changes",
  {
    seq: seq(),
    endpointId: text().$type<EndpointId>().notNull(),
    action: text().$type<"requeue" | "cancel">().notNull(),
    state: text().$type<DeliveryState>().notNull(),
    /** The step last taken covers the events after `doneSeq`, up to `stepSeq`. */
    doneSeq: integer().notNull(),
    stepSeq: integer().notNull(),
    lastSeq: integer().notNull(),
    createdAt: integer().notNull(),
    /** The job in whose tally it counts. */
    jobId: text().$type<JobId>(),
  },
  (t) => [index("bulk_changes_by_endpoint").on(t.endpointId)],
);

/** How far retention has come in each scope. */
export const retention = sqliteTable(
  "retention",
  {
    ...scope(),
    dueAt: integer().notNull().default(0),
    /** How far passes have come. Events before that were held, and are seen again once a day. */
    scanSeq: integer().notNull().default(0),
    scanTime: integer().notNull().default(0),
    rewoundAt: integer().notNull().default(0),
    /** The newest event that was pruned. A cursor before it has missed something. */
    prunedSeq: integer().notNull().default(0),
    prunedTime: integer().notNull().default(0),
    prunedId: text(),
  },
  (t) => [
    primaryKey({ columns: [t.tenantId, t.environment] }),
    index("retention_by_due").on(t.dueAt),
  ],
);

export const eventTypes = sqliteTable("event_types", {
  name: text().primaryKey(),
  description: text().notNull(),
  example: text({ mode: "json" }).$type<Record<string, unknown>>(),
});

/** Notices that have yet to be mailed. */
export const owedMail = sqliteTable(
  "owed_mail",
  {
    id: text().primaryKey(),
    ...scope(),
    /** JSON. */
    notice: text().notNull(),
    tries: integer().notNull().default(0),
    dueAt: integer().notNull(),
  },
  (t) => [index("owed_mail_by_due").on(t.dueAt)],
);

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
  },
  (t) => [index("sign_ins_by_expiry").on(t.expiresAt)],
);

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

/** In the directory. Triggers count the tenants, and keepers report the sizes. */
export const shards = sqliteTable("shards", {
  name: text().primaryKey(),
  tenants: integer().notNull().default(0),
  sizeBytes: integer().notNull().default(0),
});

/** Tenants whose row here has news for their row in another database. */
export const unsyncedTenants = sqliteTable("unsynced_tenants", {
  tenantId: text().$type<TenantId>().primaryKey(),
});

/** Notices that have yet to be relayed to the operator's tenant. */
export const noticeOutbox = sqliteTable("notice_outbox", {
  id: text().primaryKey(),
  /** Null for a notice about the shard itself. */
  tenantId: text().$type<TenantId>(),
  /** JSON. */
  notice: text().notNull(),
  createdAt: integer().notNull(),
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
  { tenantId: text().$type<TenantId>().notNull(), id: text().notNull(), expiresAt: integer() },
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
    /** Roughly the row's size. */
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

/** In the directory: one row, for the last restore that was started. */
export const restores = sqliteTable("restores", {
  id: integer().primaryKey(),
  backupId: text().notNull(),
  parts: integer().notNull(),
  nextPart: integer().notNull(),
});

/** See shard/tallies.ts. */
export const jobTallies = sqliteTable(
  "job_tallies",
  {
    tenantId: text().$type<TenantId>().notNull(),
    jobId: text().$type<JobId>().notNull(),
    done: integer().notNull(),
  },
  (t) => [primaryKey({ columns: [t.tenantId, t.jobId] }), index("job_tallies_by_job").on(t.jobId)],
);

/** See shard/cursors.ts. */
export const pollerPlaces = sqliteTable(
  "poller_places",
  {
    ...scope(),
    keyId: text().notNull(),
    eventId: text().notNull(),
    /** The newest pruned event when this was noted. Once that changes, the note is void. */
    prunedId: text().notNull(),
    prunedTime: integer().notNull(),
  },
  (t) => [primaryKey({ columns: [t.tenantId, t.environment, t.keyId] })],
);

const auditTable = (name: string) =>
  sqliteTable(
    name,
    {
      /** It starts with the time. */
      id: text().primaryKey(),
      createdAt: integer().notNull(),
      action: text().notNull(),
      targetId: text().notNull(),
      tenantId: text(),
      environment: text(),
      /** JSON, and so is `changes`. */
      actor: text().notNull(),
      changes: text().notNull(),
      requestId: text(),
    },
    (t) => [
      index(`${name}_by_tenant`).on(t.tenantId, t.id),
      index(`${name}_by_target`).on(t.targetId, t.id),
      index(`${name}_by_action`).on(t.action, t.id),
    ],
  );

export const audit = auditTable("audit");
export const directoryAudit = auditTable("directory_audit");

export type JobRow = typeof jobs.$inferSelect;
export type TenantRow = typeof tenants.$inferSelect;
export type KeyRow = typeof keys.$inferSelect;
export type EndpointRow = typeof endpoints.$inferSelect;
export type SignInRow = typeof signIns.$inferSelect;
