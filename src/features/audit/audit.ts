import type { AuditAction, AuditEntry, AuditQuery, Changes } from "../../contract/audit.js";
import type { Page } from "../../contract/common.js";
import { iso } from "../../lib/time.js";
import type { Directory, Shard } from "../../platform/d1/databases.js";
import { mapPage, mergePages } from "../../platform/d1/paging.js";
import type { Runtime, TenantContext } from "../../platform/runtime.js";
import { askEveryShard } from "../../platform/shards.js";
import {
  type AuditRow,
  listEntries,
  maskUrlChange,
  type NewEntry,
  withEntry,
} from "./audit.sql.js";
import { findSubjects, type Mention, type Subject } from "./subjects.sql.js";

/** Whose change it is. A `TenantContext` says so itself, and a change to the deployment is no one's. */
type Owned = Runtime & Partial<Pick<NewEntry, "tenantId" | "environment">>;

/** The fields that differ. Pass `{}` for the side on which the thing doesn't exist. */
export function changesBetween(before: object, after: object): Changes {
  const [old, now] = [before, after] as [Record<string, unknown>, Record<string, unknown>];
  const changes = Object.keys({ ...old, ...now }).map(
    (field) => [field, { old: old[field] ?? null, new: now[field] ?? null }] as const,
  );
  return Object.fromEntries(
    changes.filter(([, one]) => JSON.stringify(one.old) !== JSON.stringify(one.new)),
  );
}

export function entryFor(
  by: Owned,
  action: AuditAction,
  targetId: string,
  changes: Changes = {},
): NewEntry {
  const { actor, requestId, tenantId = null, environment = null } = by;
  const url = changes.url && maskUrlChange(changes.url);
  return {
    action,
    targetId,
    tenantId,
    environment,
    actor,
    changes: { ...changes, ...(url && { url }) },
    requestId,
  };
}

/** Gives the context for one change. If anything does change, its entry is written in the same transaction. */
export function audited(
  ctx: TenantContext,
  action: AuditAction,
  targetId: string,
  changes?: Changes,
): TenantContext {
  return { ...ctx, shard: withEntry(ctx.shard, entryFor(ctx, action, targetId, changes)) };
}

/** The same, for a change to the directory. */
export function auditedDirectory(
  by: Owned,
  action: AuditAction,
  targetId: string,
  changes?: Changes,
): Directory {
  return withEntry(by.directory, entryFor(by, action, targetId, changes));
}

function toPageOfEntries(lists: AuditRow[][], { limit }: AuditQuery): Page<AuditEntry> {
  return mapPage(mergePages(lists, "id", limit), (row) => ({
    ...row,
    created_at: iso(row.created_at),
    actor: JSON.parse(row.actor),
    changes: JSON.parse(row.changes),
  }));
}

export async function listAudit(ctx: TenantContext, query: AuditQuery): Promise<Page<AuditEntry>> {
  const lists = [ctx.directory, ctx.shard].map((db) => listEntries(db, ctx, query));
  return toPageOfEntries(await Promise.all(lists), query);
}

export async function listAllAudit(rt: Runtime, query: AuditQuery): Promise<Page<AuditEntry>> {
  const read = (db: Directory | Shard): Promise<AuditRow[]> => listEntries(db, undefined, query);
  const [ofDirectory, ofShards] = await Promise.all([read(rt.directory), askEveryShard(rt, read)]);
  return toPageOfEntries([ofDirectory, ...ofShards], query);
}

export type { Subject };

/** What each mention is about, by the mention's id, unless that has since been deleted or pruned. */
export async function subjectsOf(
  rt: Runtime | TenantContext,
  mentions: Mention[],
): Promise<Map<string, Subject>> {
  if (mentions.length === 0) return new Map();
  const read = (shard: Shard): Promise<Subject[]> => findSubjects(shard, mentions);
  const lists = "shard" in rt ? [await read(rt.shard)] : await askEveryShard(rt, read);
  return new Map(lists.flat().map((subject) => [subject.mentionId, subject]));
}
