import { pageOf } from "../contract/common.js";
import { Delivery, DeliveryQuery } from "../contract/deliveries.js";
import {
  cancelDelivery,
  getDelivery,
  listDeliveries,
  resendDelivery,
} from "../operations/deliveries.js";
import { READ, type Route, tenantRoute, WRITE } from "./route.js";

export const deliveryRoutes: Route[] = [
  tenantRoute(
    {
      ...READ,
      name: "listDeliveries",
      path: "/v1/deliveries",
      summary: "List deliveries",
      query: DeliveryQuery,
      result: pageOf(Delivery),
    },
    (ctx, { query }) => listDeliveries(ctx, { ...query, statuses: query.status && [query.status] }),
  ),
  tenantRoute(
    {
      ...READ,
      name: "getDelivery",
      path: "/v1/deliveries/{id}",
      summary: "Read a delivery",
      result: Delivery,
    },
    (ctx, { id }) => getDelivery(ctx, id),
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "resendDelivery",
      path: "/v1/deliveries/{id}/resend",
      summary: "Send a delivery again",
      description: "The same id and body, whatever its status. The retry schedule starts afresh.",
      status: 202,
      result: Delivery,
    },
    (ctx, { id }) => resendDelivery(ctx, id),
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "cancelDelivery",
      path: "/v1/deliveries/{id}/cancel",
      summary: "Stop a pending delivery",
      result: Delivery,
    },
    (ctx, { id }) => cancelDelivery(ctx, id),
  ),
];
