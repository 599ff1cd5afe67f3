import { z } from "zod";
import { ActorName } from "./audit.js";
import { line, Time } from "./common.js";
import { KeyScope } from "./keys.js";
import { MAX_URL_LENGTH } from "./limits.js";
import { say } from "./messages/index.js";
import { rule } from "./messages/zod.js";
import { Locale } from "./tenants.js";

export const PortalLinkInput = z.strictObject({
  scopes: z
    .array(KeyScope)
    .min(1)
    .max(10)
    .optional()
    .describe("Defaults to the caller's webhooks:* scopes."),
  actor: ActorName.optional().describe("Who will use it, for the audit."),
  locale: Locale.optional().describe("By default the tenant's, or else the browser's."),
  return_url: line(MAX_URL_LENGTH)
    .refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), rule(say.badReturnUrl))
    .optional()
    .describe("Each page then links back to it."),
});
export type PortalLinkInput = z.infer<typeof PortalLinkInput>;

export const PortalLink = z
  .object({ url: z.string(), expires_at: Time })
  .meta({ id: "PortalLink" });
export type PortalLink = z.infer<typeof PortalLink>;
