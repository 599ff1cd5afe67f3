import { pageOf } from "../contract/common.js";
import { EventBody, EventQuery } from "../contract/events.js";
import { EventId } from "../contract/ids.js";
import { getEventBody, pollEvents } from "../operations/events.js";
import { byId, RawText, type Route, tenantRoute } from "./route.js";

export const pollRoute = tenantRoute(
  {
    name: "listEvents",
    method: "get",
    path: "/v1/events",
    summary: "Poll or search events",
    description:
      "Oldest first. Following starting_after yields each event once, or cursor_expired if retention removed one.",
    needs: "webhooks:read",
    query: EventQuery,
    result: pageOf(EventBody),
  },
  async (ctx, { query }) => {
    const { data, has_more } = await pollEvents(ctx, query);
    return new RawText(`{"data":[${data.join(",")}],"has_more":${has_more}}`);
  },
);

export const eventRoutes: Route[] = [
  pollRoute,
  tenantRoute(
    {
      name: "getEvent",
      method: "get",
      path: "/v1/events/{id}",
      params: byId(EventId),
      summary: "Read an event",
      needs: "webhooks:read",
      result: EventBody,
    },
    async (ctx, { params }) => new RawText(await getEventBody(ctx, params.id)),
  ),
];
