import { pageOf } from "../contract/common.js";
import { AdminDelivery, AdminDeliveryQuery } from "../contract/deliveries.js";
import { AdminEndpoint, AdminEndpointQuery } from "../contract/endpoints.js";
import { EncryptionStatus } from "../contract/tenants.js";
import { searchDeliveries } from "../features/deliveries/deliveries.js";
import { listEndpointsAcrossTenants } from "../features/endpoints/endpoints.js";
import { encryptionStatus } from "../features/endpoints/resealing.js";
import { ADMIN_READ, platformRoute, type Route } from "./route.js";

export const adminRoutes: Route[] = [
  platformRoute(
    {
      ...ADMIN_READ,
      name: "listAllEndpoints",
      path: "/v1/admin/endpoints",
      summary: "List endpoints across tenants",
      query: AdminEndpointQuery,
      result: pageOf(AdminEndpoint),
    },
    (rt, { query }) => listEndpointsAcrossTenants(rt, query),
  ),
  platformRoute(
    {
      ...ADMIN_READ,
      name: "searchDeliveries",
      path: "/v1/admin/deliveries",
      summary: "Find deliveries across tenants, by reference or event",
      query: AdminDeliveryQuery,
      result: pageOf(AdminDelivery),
    },
    (rt, { query }) => searchDeliveries(rt, query),
  ),
  platformRoute(
    {
      ...ADMIN_READ,
      name: "getEncryptionStatus",
      path: "/v1/admin/encryption",
      summary: "Follow a rotation of SECRETS_KEY",
      result: EncryptionStatus,
    },
    (rt) => encryptionStatus(rt),
  ),
];
