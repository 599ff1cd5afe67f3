import { sql } from "drizzle-orm";
import { blob, index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Environment } from "../../contract/common.js";
import { accountColumns, json } from "../../platform/tables/columns.js";

/**
 * A segment's row is written before its object and deleted after it, so no object is ever unlisted.
 *
 *   pending   Its object is being written. All its events are in D1: it is dropped once any may have left.
 *   whole     Its events are here and nowhere else. Only this state is searched.
 *   dropped   It expired, or never became whole. Its object may hold data until it is deleted.
 *   blank     It was dropped, and a withdrawal has emptied its object.
 */
export type SegmentState = "pending" | "whole" | "dropped" | "blank";

/** Lists the archive's objects. A row is kept small, since a few hundred events share its cost. */
export const segments = sqliteTable(
  "segments",
  {
    ...accountColumns(),
    /** The id starts with `lastTime`, so the primary key orders an account's segments by it. */
    id: text().notNull(),
    state: text().$type<SegmentState>().notNull(),
    /** These are the times at which its first and last events were received. */
    firstTime: integer().notNull(),
    lastTime: integer().notNull(),
    /** The object and the row are deleted from this time on. It is null while the segment is whole. */
    deleteAt: integer(),
    lines: integer().notNull(),
    /** Counts the lines that are not withdrawn. It only falls, so it also tells one version from another. */
    events: integer().notNull().default(0),
    bytes: integer().notNull().default(0),
    /** Counts those events by type. */
    types: json<Record<string, number>>().default({}),
    /** See summary.ts. */
    hashes: blob(),
    /** Numbers the withdrawn lines from 0, so that an older copy of the object can't bring them back. */
    withdrawnLines: json<number[]>().default([]),
  },
  (t) => [
    primaryKey({ columns: [t.tenantId, t.environment, t.id] }),
    index("segments_to_delete").on(t.deleteAt).where(sql`delete_at IS NOT NULL`),
    index("segments_not_whole")
      .on(t.tenantId, t.environment)
      .where(sql`state IN ('pending', 'dropped')`),
  ],
);

/** Triggers keep these sums of a shard's whole segments, so that metrics need not read them all. */
export const archiveTotals = sqliteTable("archive_totals", {
  environment: text().$type<Environment>().primaryKey(),
  segments: integer().notNull(),
  events: integer().notNull(),
  bytes: integer().notNull(),
});
