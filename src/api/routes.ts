import { adminRoutes } from "./admin.js";
import { archiveRoutes } from "./archive.js";
import { auditRoutes } from "./audit.js";
import { backupRoutes } from "./backups.js";
import { compatRoutes } from "./compat/routes.js";
import { deliveryRoutes } from "./deliveries.js";
import { endpointRoutes } from "./endpoints.js";
import { eventTypeRoutes } from "./event-types.js";
import { eventRoutes } from "./events.js";
import { incidentRoutes } from "./incidents.js";
import { jobRoutes } from "./jobs.js";
import { keyRoutes } from "./keys.js";
import { monitoringRoutes } from "./monitoring.js";
import { pausingRoutes } from "./pausing.js";
import { portalRoutes } from "./portal-links.js";
import { publishRoutes } from "./publish.js";
import type { Route } from "./route.js";
import { shardRoutes } from "./shards.js";
import { svixRoutes } from "./svix/routes.js";
import { tenantRoutes } from "./tenants.js";

/** Lists every route that needs a key, under its heading in the reference. */
export const ROUTES: Record<string, Route[]> = {
  Events: [...publishRoutes, ...eventRoutes],
  Endpoints: endpointRoutes,
  Deliveries: deliveryRoutes,
  Archive: archiveRoutes,
  "Event types": eventTypeRoutes,
  Dashboard: portalRoutes,
  Tenants: tenantRoutes,
  Keys: keyRoutes,
  Pausing: pausingRoutes,
  "Withdrawing and recovering": incidentRoutes,
  Jobs: jobRoutes,
  Watching: monitoringRoutes,
  Audit: auditRoutes,
  Admin: adminRoutes,
  Shards: shardRoutes,
  Backups: backupRoutes,
  Compatibility: compatRoutes,
  "Svix's API": svixRoutes,
};
