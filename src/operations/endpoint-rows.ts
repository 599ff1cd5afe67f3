import { type Endpoint, MASK } from "../contract/endpoints.js";
import type { EndpointId } from "../contract/ids.js";
import { notFound, Problem } from "../contract/problem.js";
import { refreshDispatcher } from "../dispatch/stubs.js";
import { iso, isoOrNull } from "../lib/time.js";
import { liveSecrets } from "../profiles/signing.js";
import type { EndpointRow } from "../store/schema.js";
import { isDeleted } from "../store/shard/endpoint-states.js";
import { type EndpointEdit, editEndpoint, findEndpoint } from "../store/shard/endpoints.js";
import type { TenantContext } from "./context.js";
import { targetOf } from "./context.js";

export function toEndpoint(row: EndpointRow): Endpoint {
  const rotationEndsAt = Math.max(
    0,
    ...liveSecrets(row.secrets).map((secret) => secret.expiresAt ?? 0),
  );
  return {
    id: row.id,
    url: row.url,
    event_types: row.eventTypes,
    description: row.description,
    headers: Object.fromEntries(Object.keys(row.headers).map((name) => [name, MASK])),
    ordering: row.ordering,
    max_in_flight: row.maxInFlight,
    rate_limit: row.rateLimit,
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

const EDIT_TRIES = 10;

/** Stores an edit made from the latest row, and returns once the dispatcher obeys it. */
export async function applyEdit(
  ctx: TenantContext,
  id: EndpointId,
  edit: (current: EndpointRow) => Promise<EndpointEdit>,
): Promise<EndpointRow> {
  for (let tries = 0; tries < EDIT_TRIES; tries++) {
    const current = await requireEndpoint(ctx, id);
    const edited = await editEndpoint(ctx.shard, ctx.tenant, current, await edit(current));
    if (!edited) continue;
    await refreshDispatcher(ctx.env, targetOf(ctx, id));
    return edited;
  }
  throw new Problem(
    "conflict",
    "The endpoint or its tenant is being changed by another call. Retry.",
  );
}
