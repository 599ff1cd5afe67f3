import type { AuditAction, Changes } from "../../contract/audit.js";
import type { Endpoint } from "../../contract/endpoints.js";
import type { EndpointId } from "../../contract/ids.js";
import { notFound, Problem, say } from "../../contract/problem.js";
import { iso, isoOrNull } from "../../lib/time.js";
import { refreshDispatcher } from "../../platform/dispatchers.js";
import type { TenantContext } from "../../platform/runtime.js";
import { targetOf } from "../../platform/runtime.js";
import { isDeleted } from "../../platform/tables/row-states.js";
import { liveSecrets } from "../../profiles/signing.js";
import { audited, changesBetween } from "../audit/audit.js";
import {
  type EndpointEdit,
  editEndpoint,
  findEndpoint,
  type NewEndpoint,
} from "./endpoints.sql.js";
import type { EndpointRow } from "./endpoints.table.js";
import { SEALED_SETTINGS, showSettings } from "./settings.js";

type ShownRow = NewEndpoint & Pick<EndpointRow, "failingSince">;

export function toEndpoint(row: ShownRow): Endpoint {
  const publicKey = row.secrets[0]?.publicKey ?? null;
  const rotationEndsAt = Math.max(
    0,
    ...liveSecrets(row.secrets).map((secret) => secret.expiresAt ?? 0),
  );
  return {
    id: row.id,
    ...showSettings(row),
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
  const row = await findEndpoint(ctx, id);
  if (!row || isDeleted(row)) throw notFound("endpoint");
  return row;
}

/** False once it has been pruned, as for one that never existed. */
export async function wasDeleted(ctx: TenantContext, id: EndpointId): Promise<boolean> {
  const row = await findEndpoint(ctx, id);
  return row !== undefined && isDeleted(row);
}

/** The audit shows what a read does, and so no secret. Masks look alike, so replaced values are named. */
function changesOf(before: EndpointRow, after: EndpointRow): Changes {
  const [old, now] = [toEndpoint(before), toEndpoint(after)];
  const changes = changesBetween(old, now);
  for (const setting of SEALED_SETTINGS) {
    const [was, is] = [before[setting], after[setting]];
    if (JSON.stringify(was) === JSON.stringify(is)) continue;
    changes[setting] = { old: old[setting], new: now[setting] };
    const replaced = Object.keys(is).filter(
      (key) => Object.hasOwn(was, key) && was[key] !== is[key],
    );
    if (replaced.length > 0) changes[`replaced_${setting}`] = { old: null, new: replaced };
  }
  return changes;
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
    const { shard } = audited(ctx, action, id, changesOf(current, { ...current, ...fields }));
    const edited = await editEndpoint(shard, ctx.tenant, current, fields);
    if (!edited) continue;
    await refreshDispatcher(ctx.env, targetOf(ctx, id));
    return edited;
  }
  throw new Problem("conflict", say.endpointBusy);
}
