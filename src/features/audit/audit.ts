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

/** Names the account that a change belongs to, as a `TenantContext` does. A deployment's change has none. */
type AuditContext = Runtime & Partial<Pick<NewEntry, "tenantId" | "environment">>;

/** Returns the fields that differ. Pass `{}` for the side on which the thing doesn't exist. */
export function changesBetween(before: object, after: object): Changes {
  const [old, now] = [before, after] as [Record<string, unknown>, Record<string, unknown>];
  const changes = Object.keys({ ...old, ...now }).map(
    (field) => [field, { old: old[field] ?? null, new: now[field] ?? null }] as const,
  );
  return Object.fromEntries(
    changes.filter(([, change]) => JSON.stringify(change.old) !== JSON.stringify(change.new)),
  );
}

export function entryFor(
  ctx: AuditContext,
  action: AuditAction,
  targetId: string,
  changes: Changes = {},
): NewEntry {
  const { actor, requestId, tenantId = null, environment = null } = ctx;
  const url = changes.url && maskUrlChange(changes.url);
  const masked = url ? { ...changes, url } : changes;
  return { action, targetId, tenantId, environment, actor, changes: masked, requestId };
}

/** Returns a context whose shard writes the audit entry in the same transaction as any change. */
export function audited(
  ctx: TenantContext,
  action: AuditAction,
  targetId: string,
  changes?: Changes,
): TenantContext {
  return { ...ctx, shard: withEntry(ctx.shard, entryFor(ctx, action, targetId, changes)) };
}

/** Returns a directory that writes the audit entry in the same transaction as any change. */
export function auditedDirectory(
  ctx: AuditContext,
  action: AuditAction,
  targetId: string,
  changes?: Changes,
): Directory {
  return withEntry(ctx.directory, entryFor(ctx, action, targetId, changes));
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

/** Maps each mention's id to the thing that it names, unless that has since been deleted or pruned. */
export async function subjectsOf(
  rt: Runtime | TenantContext,
  mentions: Mention[],
): Promise<Map<string, Subject>> {
  if (mentions.length === 0) return new Map();
  const read = (shard: Shard): Promise<Subject[]> => findSubjects(shard, mentions);
  const lists = "shard" in rt ? [await read(rt.shard)] : await askEveryShard(rt, read);
  return new Map(lists.flat().map((subject) => [subject.mentionId, subject]));
}
