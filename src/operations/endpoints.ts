import type { Deleted, Page, PageQuery } from "../contract/common.js";
import type {
  AdminEndpoint,
  AdminEndpointQuery,
  CreatedEndpoint,
  EnableInput,
  Endpoint,
  EndpointInput,
  EndpointPatch,
  Inspection,
} from "../contract/endpoints.js";
import { type EndpointId, newId } from "../contract/ids.js";
import { notFound, Problem } from "../contract/problem.js";
import { callDispatcher, refreshDispatcher } from "../dispatch/stubs.js";
import { rulesOf } from "../profiles/index.js";
import { seal } from "../security/vault.js";
import { mapPage, mergePages } from "../store/paging.js";
import * as store from "../store/shard/endpoints.js";
import { auditedShard, changesBetween } from "./audit.js";
import type { Runtime, TenantContext } from "./context.js";
import { targetOf } from "./context.js";
import { applyEdit, maskValues, requireEndpoint, toEndpoint } from "./endpoint-rows.js";
import { assertUrlAllowed, DEFAULT_SETTINGS, patchSettings } from "./endpoint-settings.js";
import { chooseSecret } from "./secrets.js";
import { openAllShards } from "./shards.js";

export async function createEndpoint(
  ctx: TenantContext,
  input: EndpointInput,
): Promise<CreatedEndpoint> {
  const id = newId("whk");
  const secret = chooseSecret(ctx, input.secret);
  const settings = await patchSettings(ctx, id, { ...DEFAULT_SETTINGS, url: input.url }, input);
  await assertUrlAllowed(ctx, input.url);

  const { tenantId, environment } = ctx;
  const secrets = [{ sealed: await seal(ctx.env, id, secret), expiresAt: null }];
  const limit = rulesOf(ctx.tenant).policy.max_endpoints;
  const endpoint = { id, tenantId, environment, ...settings, secrets, createdAt: Date.now() };
  const { secret: _, headers, ...shown } = input;
  const changes = changesBetween({}, { ...shown, headers: headers && maskValues(headers) });
  const row = await store.insertEndpoint(
    auditedShard(ctx, "endpoint.created", id, changes),
    ctx.tenant,
    endpoint,
    limit,
  );
  if (!row) {
    const detail = `The ${environment} environment may have ${limit} endpoints. Delete one first.`;
    throw new Problem("limit_reached", detail);
  }
  return { ...toEndpoint(row), secret };
}

export async function getEndpoint(ctx: TenantContext, id: EndpointId): Promise<Endpoint> {
  return toEndpoint(await requireEndpoint(ctx, id));
}

export async function listEndpoints(ctx: TenantContext, query: PageQuery): Promise<Page<Endpoint>> {
  return mapPage(await store.listEndpoints(ctx.shard, ctx, query), toEndpoint);
}

export async function listEndpointsAcrossTenants(
  { env }: Runtime,
  query: AdminEndpointQuery,
): Promise<Page<AdminEndpoint>> {
  const shards = await openAllShards(env);
  const orderBy = shards.length === 1 ? "seq" : "id";
  const parts = await Promise.all(
    shards.map((shard) => store.listEndpointsAcrossTenants(shard, query, orderBy)),
  );
  return mapPage(mergePages(parts, orderBy, query.limit), (row) => ({
    ...toEndpoint(row),
    tenant_id: row.tenantId,
    tenant_name: row.tenantName,
    environment: row.environment,
    last_error: row.lastError,
    pending: row.pending,
    fault: row.fault,
  }));
}

export async function patchEndpoint(
  ctx: TenantContext,
  id: EndpointId,
  patch: EndpointPatch,
): Promise<Endpoint> {
  const edited = await applyEdit(ctx, id, "endpoint.updated", async (current) => {
    const settings = await patchSettings(ctx, id, current, patch);
    if (settings.url !== current.url) await assertUrlAllowed(ctx, settings.url);
    return settings;
  });
  return toEndpoint(edited);
}

async function changeStatus(
  ctx: TenantContext,
  id: EndpointId,
  change: Promise<void>,
): Promise<Endpoint> {
  await change;
  const endpoint = await getEndpoint(ctx, id);
  await refreshDispatcher(ctx.env, targetOf(ctx, id));
  return endpoint;
}

export function disableEndpoint(ctx: TenantContext, id: EndpointId): Promise<Endpoint> {
  const changes = changesBetween(
    { status: "enabled" },
    { status: "disabled", disabled_reason: "manual" },
  );
  return changeStatus(
    ctx,
    id,
    store.disableEndpoint(auditedShard(ctx, "endpoint.disabled", id, changes), ctx, id),
  );
}

export async function enableEndpoint(
  ctx: TenantContext,
  id: EndpointId,
  { backlog }: EnableInput,
): Promise<Endpoint> {
  if ((await requireEndpoint(ctx, id)).status === "enabled")
    return changeStatus(ctx, id, Promise.resolve());
  const changes = changesBetween({ status: "disabled" }, { status: "enabled", backlog });
  return changeStatus(
    ctx,
    id,
    store.enableEndpoint(auditedShard(ctx, "endpoint.enabled", id, changes), ctx, id, backlog),
  );
}

/** Until the dispatcher has confirmed, a repeated call finds the endpoint and tries again. */
export async function deleteEndpoint(ctx: TenantContext, id: EndpointId): Promise<Deleted> {
  const row = await store.findEndpoint(ctx.shard, ctx, id);
  if (!row || row.status === "deleted") throw notFound("endpoint");
  const shard = auditedShard(ctx, "endpoint.deleted", id, changesBetween(toEndpoint(row), {}));
  if (row.status !== "deleting") await store.startDeletingEndpoint(shard, ctx, id);
  await refreshDispatcher(ctx.env, targetOf(ctx, id));
  await store.finishDeletingEndpoint(ctx.shard, ctx, id);
  return { id, deleted: true };
}

export async function inspectEndpoint(ctx: TenantContext, id: EndpointId): Promise<Inspection> {
  await requireEndpoint(ctx, id);
  const inspection = await callDispatcher(ctx.env, id, async (stub) =>
    stub.inspect(id, targetOf(ctx, id).home),
  );
  if (!inspection) throw notFound("endpoint");
  return inspection;
}
