import { z } from "zod";
import { Health } from "../contract/health.js";
import { checkHealth } from "../features/monitoring/health.js";
import { renderMetrics } from "../features/monitoring/metrics.js";
import { platformRoute, RawText, type Route } from "./route.js";

export const monitoringRoutes: Route[] = [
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
