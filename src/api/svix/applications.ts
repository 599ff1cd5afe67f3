import { z } from "zod";
import { line, Time } from "../../contract/common.js";
import { Metadata } from "../../contract/endpoints.js";
import type { TenantId } from "../../contract/ids.js";
import { englishOnly } from "../../contract/messages/message.js";
import { fieldProblem, notFound } from "../../contract/problem.js";
import { authorize } from "../../features/access/access.js";
import {
  deleteEnvironmentTenant,
  findNamedTenant,
  findOrCreateEnvironmentTenant,
  listEnvironmentTenants,
  type TenantRow,
  updateEnvironmentTenant,
} from "../../features/tenants/single-environment.js";
import { iso } from "../../lib/time.js";
import type { Runtime } from "../../platform/runtime.js";
import type { Route } from "../route.js";
import { fields, flag, invalidField } from "./fields.js";
import { importedId, uidBeside } from "./ids.js";
import { cursorQueryOf, idOf, listOf, listResponse, Order, PAGING } from "./lists.js";
import { type Call, NO_CONTENT, requireTenant, svixRoute, WithStatus } from "./route.js";

const SETTINGS = { name: line(200), uid: uidBeside("app").nullish(), metadata: Metadata.nullish() };

export const ApplicationIn = fields(SETTINGS);
export type ApplicationIn = z.infer<typeof ApplicationIn>;

const ApplicationOut = z
  .object({
    id: z.string(),
    name: z.string(),
    uid: z.string().optional(),
    metadata: z.record(z.string(), z.string()),
    createdAt: Time,
    updatedAt: Time,
  })
  .meta({ id: "SvixApplication" });

function toApplication(tenant: TenantRow): z.infer<typeof ApplicationOut> {
  return {
    id: tenant.id,
    name: tenant.name ?? tenant.id,
    uid: tenant.uid ?? undefined,
    metadata: tenant.metadata ?? {},
    createdAt: iso(tenant.createdAt),
    updatedAt: iso(tenant.updatedAt ?? tenant.createdAt),
  };
}

/** If an application already has the id or the uid, returns that one with `isNew` false. */
async function create(
  rt: Runtime,
  { platform, ksuid, c }: Call,
  { name, uid = null, metadata }: ApplicationIn,
  importId?: string,
): Promise<{ tenant: TenantRow; isNew: boolean }> {
  const id = (importId ?? `app_${ksuid}`) as TenantId;
  const { tenant, wasCreated } = await findOrCreateEnvironmentTenant(
    rt,
    platform,
    id,
    { name, profile: "svix" },
    { uid, metadata: metadata ?? {} },
  );
  c.set("tenantId", tenant.id);
  // A generated id belongs to this call, so it counts as new even if an earlier try stored it.
  return { tenant, isNew: importId ? wasCreated : tenant.id === id };
}

function alreadyTaken(field: "id" | "uid"): Error {
  return fieldProblem("conflict", field, englishOnly("belongs to an application that exists"));
}

/** Finds the path's application, or else creates it from the body's `application`, if there is one. */
export async function findOrCreateTenant(
  rt: Runtime,
  call: Call,
  application: ApplicationIn | null | undefined,
): Promise<TenantRow> {
  const uid = call.param("app_id");
  const known = await findNamedTenant(rt, call.platform, uid);
  if (known) return known;
  if (!application) throw notFound("application");
  if (application.uid !== uid) throw invalidField("application.uid", "must be the uid in the path");
  authorize(call.platform, "tenants:write");
  return (await create(rt, call, application)).tenant;
}

const common = { needs: "tenants:write", path: "/app/{app_id}", result: ApplicationOut } as const;

export const applicationRoutes: Route[] = [
  svixRoute(
    {
      ...common,
      name: "ListApplications",
      method: "get",
      path: "/app",
      summary: "List applications",
      query: fields({ ...PAGING, order: Order.default("ascending") }),
      result: listOf(ApplicationOut),
    },
    async (rt, { platform, query }) => {
      const page = await listEnvironmentTenants(rt, platform, cursorQueryOf(query));
      return listResponse(query, page, idOf, (tenant) => JSON.stringify(toApplication(tenant)));
    },
  ),
  svixRoute(
    {
      ...common,
      name: "CreateApplication",
      method: "post",
      path: "/app",
      summary: "Create an application",
      description: "It is a tenant with the svix profile, in the key's environment only.",
      query: fields({ get_if_exists: flag(false) }),
      body: fields({ ...SETTINGS, id: importedId("app") }),
      status: 201,
      isRepeatable: ({ query, body }) => query.get_if_exists && Boolean(body.uid),
    },
    async (rt, call) => {
      const { query, body } = call;
      const { tenant, isNew } = await create(rt, call, body, body.id);
      if (isNew) return toApplication(tenant);
      if (!query.get_if_exists) throw alreadyTaken(tenant.id === body.id ? "id" : "uid");
      return new WithStatus(200, toApplication(tenant));
    },
  ),
  svixRoute(
    { ...common, name: "GetApplication", method: "get", summary: "Read an application" },
    async (rt, call) => toApplication(await requireTenant(rt, call)),
  ),
  svixRoute(
    {
      ...common,
      name: "PutApplication",
      method: "put",
      summary: "Replace or create an application",
      body: ApplicationIn,
    },
    async (rt, call) => {
      const { platform, body } = call;
      const known = await findNamedTenant(rt, platform, call.param("app_id"));
      const whole = { name: body.name, uid: body.uid ?? null, metadata: body.metadata ?? {} };
      if (known) return toApplication(await updateEnvironmentTenant(rt, platform, known, whole));
      const { tenant, isNew } = await create(rt, call, body);
      if (!isNew) throw alreadyTaken("uid");
      return new WithStatus(201, toApplication(tenant));
    },
  ),
  svixRoute(
    {
      ...common,
      name: "PatchApplication",
      method: "patch",
      summary: "Edit an application",
      body: fields({ ...SETTINGS, name: SETTINGS.name.optional() }),
    },
    async (rt, call) => {
      const { name, uid, metadata } = call.body;
      const patch = { name, uid, metadata: metadata === null ? {} : metadata };
      const tenant = await requireTenant(rt, call);
      return toApplication(await updateEnvironmentTenant(rt, call.platform, tenant, patch));
    },
  ),
  svixRoute(
    {
      ...common,
      ...NO_CONTENT,
      name: "DeleteApplication",
      method: "delete",
      summary: "Delete an application and erase its data",
    },
    async (rt, call) => deleteEnvironmentTenant(rt, await requireTenant(rt, call)),
  ),
];
