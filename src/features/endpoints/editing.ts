import type { AuditAction, Changes } from "../../contract/audit.js";
import { type Endpoint, MASK } from "../../contract/endpoints.js";
import type { EndpointId } from "../../contract/ids.js";
import { notFound, Problem, say } from "../../contract/problem.js";
import { iso, isoOrNull } from "../../lib/time.js";
import { refreshDispatcher } from "../../platform/dispatchers.js";
import type { TenantContext } from "../../platform/runtime.js";
import { targetOf } from "../../platform/runtime.js";
import type { EndpointRow } from "../../platform/tables/index.js";
import { isDeleted } from "../../platform/tables/row-states.js";
import { liveSecrets } from "../../profiles/signing.js";
import { auditedShard, changesBetween } from "../audit/audit.js";
import {
  type EndpointEdit,
  editEndpoint,
  findEndpoint,
  type NewEndpoint,
} from "./endpoints.sql.js";

export function maskValues(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.keys(headers).map((name) => [name, MASK]));
}

type ShownRow = NewEndpoint & Pick<EndpointRow, "failingSince">;

export function toEndpoint(row: ShownRow): Endpoint {
  const publicKey = row.secrets[0]?.publicKey ?? null;
  const rotationEndsAt = Math.max(
    0,
    ...liveSecrets(row.secrets).map((secret) => secret.expiresAt ?? 0),
  );
  return {
    id: row.id,
    url: row.url,
    event_types: row.eventTypes,
    description: row.description,
    headers: maskValues(row.headers),
    ordering: row.ordering,
    max_in_flight: row.maxInFlight,
    rate_limit: row.rateLimit,
    uid: row.uid,
    metadata: row.metadata,
    channels: row.channels ?? [],
    filter: row.filter,
    signing: publicKey ? "ed25519" : "hmac",
    public_key: publicKey,
    status: row.status === "enabled" ? "enabled" : "disabled",
    failing_since: isoOrNull(row.failingSince),
    disabled_reason: row.disabledReason,
    disabled_at: isoOrNull(row.disabledAt),
    rotation_ends_at: rotationEndsAt > 0 ? iso(rotationEndsAt) : null,
    created_at: iso(row.createdAt),
  };
}

export async function requireEndpoint(ctx: TenantContext, id: EndpointId): Promise<EndpointRow> {
  const row = await findEndpoint(ctx.shard, ctx, id);
  if (!row || isDeleted(row)) throw notFound("endpoint");
  return row;
}

/** False once it has been pruned, as for one that never existed. */
export async function wasDeleted(ctx: TenantContext, id: EndpointId): Promise<boolean> {
  const row = await findEndpoint(ctx.shard, ctx, id);
  return row !== undefined && isDeleted(row);
}

/** As a read shows them, so with no secret. Masks look alike, so the headers that got a new value are named. */
function changesOf(before: EndpointRow, after: EndpointRow): Changes {
  const [old, now] = [toEndpoint(before), toEndpoint(after)];
  const hasNewHeaders = JSON.stringify(before.headers) !== JSON.stringify(after.headers);
  const replaced = Object.keys(after.headers).filter(
    (name) => Object.hasOwn(before.headers, name) && before.headers[name] !== after.headers[name],
  );
  return {
    ...changesBetween(old, now),
    ...(hasNewHeaders && { headers: { old: old.headers, new: now.headers } }),
    ...(replaced.length > 0 && { replaced_headers: { old: null, new: replaced } }),
  };
}

const EDIT_TRIES = 10;

/** Stores an edit made from the latest row, and returns once the dispatcher obeys it. */
export async function applyEdit(
  ctx: TenantContext,
  id: EndpointId,
  action: AuditAction,
  edit: (current: EndpointRow) => Promise<EndpointEdit>,
): Promise<EndpointRow> {
  for (let tries = 0; tries < EDIT_TRIES; tries++) {
    const current = await requireEndpoint(ctx, id);
    const fields = await edit(current);
    const shard = auditedShard(ctx, action, id, changesOf(current, { ...current, ...fields }));
    const edited = await editEndpoint(shard, ctx.tenant, current, fields);
    if (!edited) continue;
    await refreshDispatcher(ctx.env, targetOf(ctx, id));
    return edited;
  }
  throw new Problem("conflict", say.endpointBusy);
}
