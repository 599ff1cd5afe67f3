import { pageOf } from "../contract/common.js";
import { Delivery, DeliveryQuery } from "../contract/deliveries.js";
import { DeliveryId } from "../contract/ids.js";
import * as deliveries from "../features/deliveries/deliveries.js";
import { byId, READ, type Route, tenantRoute, WRITE } from "./route.js";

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
    (ctx, { query }) =>
      deliveries.listDeliveries(ctx, { ...query, statuses: query.status && [query.status] }),
  ),
  tenantRoute(
    {
      ...READ,
      name: "getDelivery",
      path: "/v1/deliveries/{id}",
      params: byId(DeliveryId),
      summary: "Read a delivery",
      result: Delivery,
    },
    (ctx, { params }) => deliveries.getDelivery(ctx, params.id),
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "resendDelivery",
      path: "/v1/deliveries/{id}/resend",
      params: byId(DeliveryId),
      summary: "Send a delivery again",
      description: "The same id and body, whatever its status. The retry schedule starts afresh.",
      status: 202,
      result: Delivery,
    },
    (ctx, { params }) => deliveries.resendDelivery(ctx, params.id),
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "cancelDelivery",
      path: "/v1/deliveries/{id}/cancel",
      params: byId(DeliveryId),
      summary: "Stop a pending delivery",
      result: Delivery,
    },
    (ctx, { params }) => deliveries.cancelDelivery(ctx, params.id),
  ),
];
