import { Deleted, pageOf } from "../contract/common.js";
import { KeyId } from "../contract/ids.js";
import { CreatedKey, Key, KeyInput, KeyQuery } from "../contract/keys.js";
import { createKey, listKeys, revokeKey } from "../features/access/keys.js";
import { byId, platformRoute, type Route } from "./route.js";

export const keyRoutes: Route[] = [
  platformRoute(
    {
      name: "createKey",
      method: "post",
      path: "/v1/keys",
      summary: "Issue a key",
      description:
        "A platform key manages the tenant keys of its environment. The rest needs ADMIN_TOKEN.",
      needs: "tenants:write",
      body: KeyInput,
      status: 201,
      result: CreatedKey,
    },
    (rt, { caller, body }) => createKey(rt, caller, body),
  ),
  platformRoute(
    {
      name: "listKeys",
      method: "get",
      path: "/v1/keys",
      summary: "List keys",
      needs: "tenants:write",
      query: KeyQuery,
      result: pageOf(Key),
    },
    (rt, { caller, query }) => listKeys(rt, caller, query),
  ),
  platformRoute(
    {
      name: "revokeKey",
      method: "delete",
      path: "/v1/keys/{id}",
      params: byId(KeyId),
      summary: "Revoke a key",
      description: "It stops working within 5 seconds.",
      needs: "tenants:write",
      result: Deleted,
    },
    (rt, { caller, params }) => revokeKey(rt, caller, params.id),
  ),
];
