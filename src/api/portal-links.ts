import { PortalLink, PortalLinkInput } from "../contract/portal.js";
import { createPortalLink } from "../features/access/sign-ins.js";
import { publicUrl } from "../platform/env.js";
import { type Route, tenantRoute } from "./route.js";

export const portalRoutes: Route[] = [
  tenantRoute(
    {
      name: "createPortalLink",
      method: "post",
      path: "/v1/portal-links",
      summary: "Make a link that signs in to the dashboard",
      description:
        "It works once, within 10 minutes. The sign-in lasts an hour, and ends with the key or the tenant.",
      needs: "webhooks:read",
      body: PortalLinkInput,
      status: 201,
      result: PortalLink,
    },
    (ctx, { caller, body, c }) =>
      createPortalLink(ctx, caller, publicUrl(ctx.env, c.req.raw), body),
  ),
];
