import { z } from "zod";
import { BEFORE_PATTERNS, line, Url } from "./common.js";
import { say } from "./messages/index.js";
import type { ErrorMessage } from "./messages/message.js";
import { rule } from "./messages/zod.js";

const matching = (max: number, pattern: RegExp, message: ErrorMessage): z.ZodString =>
  z.string().trim().max(max, BEFORE_PATTERNS).regex(pattern, rule(message));

const SECRET_NOTE = "Masked on reads. Send the mask back to keep the stored value.";

export const OAuthClient = z.strictObject({
  type: z.literal("oauth2"),
  token_url: Url,
  client_id: line(1000),
  client_secret: line(4096).describe(SECRET_NOTE),
  // RFC 6749 allows a scope any printable ASCII but a space, a quote and a backslash.
  scopes: z
    .array(matching(500, /^[!#-[\]-~]+$/, say.badScope))
    .max(50)
    .optional(),
  audience: line(1000).optional(),
  client_auth: z
    .enum(["basic", "post"])
    .default("basic")
    .describe("Whether the id and the secret go in an Authorization header or in the form."),
});
export type OAuthClient = z.infer<typeof OAuthClient>;

export const AwsKey = z.strictObject({
  type: z.literal("aws"),
  access_key_id: matching(256, /^[\w.@+=-]+$/, say.badAccessKeyId),
  secret_access_key: line(1000).describe(SECRET_NOTE),
  region: matching(64, /^[\w-]+$/, say.badRegion).describe("Such as sa-east-1, or auto for R2."),
});
export type AwsKey = z.infer<typeof AwsKey>;

export const Auth = z.discriminatedUnion("type", [OAuthClient, AwsKey], rule(say.badAuth));
export type Auth = z.infer<typeof Auth>;
