import { pageOf } from "../contract/common.js";
import { AdminDelivery, AdminDeliveryQuery } from "../contract/deliveries.js";
import { AdminEndpoint, AdminEndpointQuery } from "../contract/endpoints.js";
import { EncryptionStatus } from "../contract/tenants.js";
import { searchDeliveries } from "../features/deliveries/deliveries.js";
import { listEndpointsAcrossTenants } from "../features/endpoints/endpoints.js";
import { encryptionStatus } from "../features/endpoints/resealing.js";
import { platformRoute, type Route } from "./route.js";

export const adminRoutes: Route[] = [
  platformRoute(
    {
      name: "listAllEndpoints",
      method: "get",
      path: "/v1/admin/endpoints",
      summary: "List endpoints across tenants",
      needs: "admin",
      query: AdminEndpointQuery,
      result: pageOf(AdminEndpoint),
    },
    (rt, { query }) => listEndpointsAcrossTenants(rt, query),
  ),
  platformRoute(
    {
      name: "searchDeliveries",
      method: "get",
      path: "/v1/admin/deliveries",
      summary: "Find deliveries across tenants, by reference or event",
      needs: "admin",
      query: AdminDeliveryQuery,
      result: pageOf(AdminDelivery),
    },
    (rt, { query }) => searchDeliveries(rt, query),
  ),
  platformRoute(
    {
      name: "getEncryptionStatus",
      method: "get",
      path: "/v1/admin/encryption",
      summary: "Follow a rotation of SECRETS_KEY",
      needs: "admin",
      result: EncryptionStatus,
    },
    (rt) => encryptionStatus(rt),
  ),
];
