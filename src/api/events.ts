import { EventBody, EventPage, EventQuery } from "../contract/events.js";
import { EventId } from "../contract/ids.js";
import { getEvent, pollEvents } from "../features/history/polling.js";
import { byId, RawText, READ, type Route, tenantRoute } from "./route.js";

export const pollRoute = tenantRoute(
  {
    ...READ,
    name: "listEvents",
    path: "/v1/events",
    summary: "Poll or search events",
    description:
      "Oldest first. Following starting_after yields each event once, or cursor_expired if retention removed one.",
    query: EventQuery,
    result: EventPage,
  },
  async (ctx, { query }) => {
    const { data, has_more } = await pollEvents(ctx, query);
    const bare = data.filter((event) => event.isBare).map((event) => event.id);
    const rest = JSON.stringify({ has_more, bare: bare.length > 0 ? bare : undefined }).slice(1);
    return new RawText(`{"data":[${data.map((event) => event.body).join(",")}],${rest}`);
  },
);

export const eventRoutes: Route[] = [
  pollRoute,
  tenantRoute(
    {
      ...READ,
      name: "getEvent",
      path: "/v1/events/{id}",
      params: byId(EventId),
      summary: "Read an event",
      result: EventBody,
    },
    async (ctx, { params }) => new RawText((await getEvent(ctx, params.id)).body),
  ),
];
