import { z } from "zod";
import { ActorName } from "./audit.js";
import { Time } from "./common.js";
import { KeyScope } from "./keys.js";

export const PortalLinkInput = z.strictObject({
  scopes: z
    .array(KeyScope)
    .min(1)
    .max(10)
    .optional()
    .describe("Defaults to the caller's webhooks:* scopes."),
  actor: ActorName.optional().describe("Who will use it, for the audit."),
});
export type PortalLinkInput = z.infer<typeof PortalLinkInput>;

export const PortalLink = z
  .object({ url: z.string(), expires_at: Time })
  .meta({ id: "PortalLink" });
export type PortalLink = z.infer<typeof PortalLink>;
