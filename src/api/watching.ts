import { z } from "zod";
import { AuditEntry, AuditQuery } from "../contract/audit.js";
import { pageOf } from "../contract/common.js";
import { Health } from "../contract/health.js";
import { listAllAudit, listAudit } from "../features/audit/audit.js";
import { checkHealth } from "../features/monitoring/health.js";
import { renderMetrics } from "../features/monitoring/metrics.js";
import { ADMIN_READ, platformRoute, RawText, READ, type Route, tenantRoute } from "./route.js";

export const watchingRoutes: Route[] = [
  platformRoute(
    {
      name: "getHealth",
      method: "get",
      path: "/v1/admin/health",
      summary: "See whether Recado is well",
      description: "With any problem the status is 503, and the body has this same form.",
      needs: "monitor:read",
      result: Health,
      statusOf: ({ status }) => (status === "ok" ? 200 : 503),
    },
    (rt) => checkHealth(rt),
  ),
  platformRoute(
    {
      name: "getMetrics",
      method: "get",
      path: "/metrics",
      summary: "Read metrics, in Prometheus's text format",
      needs: "monitor:read",
      result: z.string(),
      contentType: "text/plain; version=0.0.4",
    },
    async (rt) => new RawText(await renderMetrics(rt)),
  ),
];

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
