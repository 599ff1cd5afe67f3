import { Deleted, PageQuery, pageOf } from "../contract/common.js";
import { EventType, EventTypeInput, EventTypeName } from "../contract/events.js";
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
      const tenant = (await loadTenants(rt, caller, [tenantIdOf(caller, named)], false)).get(named);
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
      param: EventTypeName,
      body: EventTypeInput,
      result: EventType,
    },
    (rt, { id, body }) => putEventType(rt, id, body),
  ),
  platformRoute(
    {
      name: "deleteEventType",
      method: "delete",
      path: "/v1/event-types/{name}",
      summary: "Remove an event type from the catalog",
      needs: "admin",
      result: Deleted,
    },
    (rt, { id }) => deleteEventType(rt, id),
  ),
];
