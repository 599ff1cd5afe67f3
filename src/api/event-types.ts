import { z } from "zod";
import { Deleted, Id, PageQuery, pageOf } from "../contract/common.js";
import { EventType, EventTypeInput } from "../contract/event-types.js";
import { EventTypeName } from "../contract/events.js";
import { notFound } from "../contract/problem.js";
import { loadTenants, tenantIdOf } from "../operations/access.js";
import { deleteEventType, listEventTypes, putEventType } from "../operations/event-types.js";
import { namedAccount, platformRoute, type Route } from "./route.js";

export const eventTypeRoutes: Route[] = [
  platformRoute(
    {
      name: "listEventTypes",
      method: "get",
      path: "/v1/event-types",
      summary: "List the catalog",
      description:
        "The types of the tenant's profile and the operator's, by name. Any well-formed type may be published.",
      needs: "webhooks:read",
      query: PageQuery,
      result: pageOf(EventType),
    },
    async (rt, { query, caller, c }) => {
      const named = namedAccount(c).tenant;
      if (!named) return listEventTypes(rt, caller.tenant, query);
      const tenantId = tenantIdOf(caller, named);
      const tenant = (await loadTenants(rt, caller, [tenantId], false)).get(tenantId);
      if (!tenant) throw notFound("tenant");
      return listEventTypes(rt, tenant, query);
    },
  ),
  platformRoute(
    {
      name: "putEventType",
      method: "put",
      path: "/v1/event-types/{name}",
      summary: "Describe an event type",
      needs: "admin",
      params: z.object({ name: EventTypeName }),
      body: EventTypeInput,
      result: EventType,
    },
    (rt, { params, body }) => putEventType(rt, params.name, body),
  ),
  platformRoute(
    {
      name: "deleteEventType",
      method: "delete",
      path: "/v1/event-types/{name}",
      summary: "Remove an event type from the catalog",
      needs: "admin",
      params: z.object({ name: Id }),
      result: Deleted,
    },
    (rt, { params }) => deleteEventType(rt, params.name),
  ),
];
