import { AuditEntry, AuditQuery } from "../contract/audit.js";
import { pageOf } from "../contract/common.js";
import { listAllAudit, listAudit } from "../features/audit/audit.js";
import { ADMIN_READ, platformRoute, READ, type Route, tenantRoute } from "./route.js";

export const auditRoutes: Route[] = [
  tenantRoute(
    {
      ...READ,
      name: "listAudit",
      path: "/v1/audit",
      summary: "List who changed what",
      query: AuditQuery,
      result: pageOf(AuditEntry),
    },
    (ctx, { query }) => listAudit(ctx, query),
  ),
  platformRoute(
    {
      ...ADMIN_READ,
      name: "listAllAudit",
      path: "/v1/admin/audit",
      summary: "List who changed what, across tenants",
      query: AuditQuery,
      result: pageOf(AuditEntry),
    },
    (rt, { query }) => listAllAudit(rt, query),
  ),
];
