import { pageOf } from "../contract/common.js";
import { TenantId } from "../contract/ids.js";
import { Tenant, TenantInput, TenantQuery } from "../contract/tenants.js";
import { assertReaches } from "../features/access/access.js";
import { deleteTenant, getTenant, listTenants, putTenant } from "../features/tenants/tenants.js";
import { byId, platformRoute, type Route } from "./route.js";

export const tenantRoutes: Route[] = [
  platformRoute(
    {
      name: "putTenant",
      method: "put",
      path: "/v1/tenants/{id}",
      params: byId(TenantId),
      summary: "Create or update a tenant",
      description:
        "A new id is 1 to 64 of A-Za-z0-9_.:- and starts with a letter or digit. Omitted fields stay. The profile can't change while deliveries are pending.",
      needs: "tenants:write",
      body: TenantInput,
      result: Tenant,
    },
    (rt, { caller, params, body }) => putTenant(rt, caller, params.id, body),
  ),
  platformRoute(
    {
      name: "listTenants",
      method: "get",
      path: "/v1/tenants",
      summary: "List tenants",
      needs: "tenants:write",
      query: TenantQuery,
      result: pageOf(Tenant),
    },
    (rt, { query, caller }) => listTenants(rt, query, caller),
  ),
  platformRoute(
    {
      name: "getTenant",
      method: "get",
      path: "/v1/tenants/{id}",
      params: byId(TenantId),
      summary: "Read a tenant",
      needs: "tenants:write",
      result: Tenant,
    },
    (rt, { params, caller }) => {
      assertReaches(caller, params.id, "id");
      return getTenant(rt, params.id, caller);
    },
  ),
  platformRoute(
    {
      name: "deleteTenant",
      method: "delete",
      path: "/v1/tenants/{id}",
      params: byId(TenantId),
      summary: "Delete a tenant and erase its data",
      description:
        "Access and sending stop at once. Its status is deleting until the data has been erased.",
      needs: "admin",
      result: Tenant,
    },
    (rt, { params }) => deleteTenant(rt, params.id),
  ),
];
