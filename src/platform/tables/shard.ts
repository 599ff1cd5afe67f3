import { sql } from "drizzle-orm";
import {
  index,
  integer,
  primaryKey,
  sqliteTable,
  text,
  uniqueIndex,
} from "drizzle-orm/sqlite-core";
import type { Attempt } from "../../contract/deliveries.js";
import type { DeliveryId, EndpointId, EventId, JobId, TenantId } from "../../contract/ids.js";
import { accountColumns, flag, json, seq } from "./columns.js";

/* A tenant's own data. */

/** Where an endpoint's attempts went before its URL was edited. An attempt names its version, unless that is 0. */
export const pastUrls = sqliteTable(
  "past_urls",
  {
    endpointId: text().$type<EndpointId>().notNull(),
    version: integer().notNull(),
    /** Its origin and path. */
    url: text().notNull(),
    replacedAt: integer().notNull(),
  },
  (t) => [primaryKey({ columns: [t.endpointId, t.version] })],
);

/** The ids of pruned endpoints that an import could name again. */
export const deletedEndpointIds = sqliteTable(
  "deleted_endpoint_ids",
  { id: text().$type<EndpointId>().primaryKey(), tenantId: text().$type<TenantId>().notNull() },
  (t) => [index("deleted_endpoint_ids_by_tenant").on(t.tenantId, t.id)],
);

export const events = sqliteTable(
  "events",
  {
    seq: seq(),
    ...accountColumns(),
    id: text().$type<EventId>().notNull(),
    type: text().notNull(),
    reference: text(),
    idempotencyKey: text(),
    /** A hash of what was published, kept when a key or the publisher's id may replay it. */
    fingerprint: text(),
    isTest: flag(),
    /** The time in the body, as written there. */
    createdAt: text().notNull(),
    /** Never falls within an accountColumns, so ordering by it and then by seq is ordering by seq. */
    receivedAt: integer().notNull(),
    /** Set when retention cancels its deliveries. */
    keepUntil: integer(),
    /** 0 once it is withdrawn, and then its body is empty. */
    size: integer().notNull(),
    /** Reading a column that comes after this one walks the body's overflow pages. */
    body: text().notNull(),
    /** The request that gave it its own id, which can then tell its own write from a replay. */
    namedBy: text(),
    channels: text({ mode: "json" }).$type<string[]>(),
    /** Its webhooks carry the `data` of `body` alone. */
    isBare: flag(),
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
  { ...accountColumns(), key: text().notNull(), eventId: text().$type<EventId>().notNull() },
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
    /** Its event was withdrawn, so nothing may queue the delivery again. */
    isWithdrawn: flag(),
    /** The revision that its latest resend made. An attempt from before that can't end it, even by arriving. */
    resendRevision: integer().notNull().default(0),
    /** An attempt before the latest succeeded. This outlasts that attempt's place in `attempts`. */
    arrivedEarlier: flag(),
    /** The latest recoveries that have queued it since it last arrived. See shard/recovery-reports.ts. */
    recoveryIds: text({ mode: "json" }).$type<JobId[]>(),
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
    /** It passes over deliveries that have arrived, and of which only a resend failed. */
    skipsArrived: flag(),
  },
  (t) => [index("bulk_changes_by_endpoint").on(t.endpointId)],
);

/** How far retention has come in each account. */
export const retention = sqliteTable(
  "retention",
  {
    ...accountColumns(),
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

/** Notices that have yet to be mailed. */
export const owedMail = sqliteTable(
  "owed_mail",
  {
    id: text().primaryKey(),
    ...accountColumns(),
    /** JSON. */
    notice: text().notNull(),
    tries: integer().notNull().default(0),
    dueAt: integer().notNull(),
  },
  (t) => [index("owed_mail_by_due").on(t.dueAt)],
);

/** Notices that have yet to be relayed to the operator's tenant. */
export const noticeOutbox = sqliteTable("notice_outbox", {
  id: text().primaryKey(),
  /** Null for a notice about the shard itself. */
  tenantId: text().$type<TenantId>(),
  /** JSON. */
  notice: text().notNull(),
  createdAt: integer().notNull(),
});

/** See shard/cursors.ts. */
export const pollerPlaces = sqliteTable(
  "poller_places",
  {
    ...accountColumns(),
    keyId: text().notNull(),
    eventId: text().notNull(),
    /** The newest pruned event when this was noted. Once that changes, the note is void. */
    prunedId: text().notNull(),
    prunedTime: integer().notNull(),
  },
  (t) => [primaryKey({ columns: [t.tenantId, t.environment, t.keyId] })],
);

/** See shard/cursors.ts. */
export const pollerPages = sqliteTable(
  "poller_pages",
  {
    ...accountColumns(),
    /** The key, and the types that it asks for. */
    reader: text().notNull(),
    /** A JSON list of those that their publisher chose. */
    eventIds: text().notNull(),
    /** When the page's last event was received. */
    endsAt: integer().notNull(),
  },
  (t) => [primaryKey({ columns: [t.tenantId, t.environment, t.reader] })],
);

/** The answers that an idempotency key repeats, for calls other than a publish. */
export const savedAnswers = sqliteTable(
  "saved_answers",
  {
    ...accountColumns(),
    key: text().notNull(),
    /** The answer, with a hash of the request. Either may tell a secret. */
    sealed: text().notNull(),
    expiresAt: integer().notNull(),
    /** An answer of the deployment's is erased with this tenant. */
    aboutTenant: text().$type<TenantId>(),
  },
  (t) => [
    primaryKey({ columns: [t.tenantId, t.environment, t.key] }),
    index("saved_answers_by_expiry").on(t.expiresAt),
    index("saved_answers_about").on(t.aboutTenant).where(sql`about_tenant IS NOT NULL`),
  ],
);
