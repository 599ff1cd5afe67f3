import { z } from "zod";
import type { OAuthClient } from "../../contract/auth.js";
import type { Reply } from "../../destinations/destination.js";
import { parseJson } from "../../lib/json-text.js";
import { DAY, MINUTE, SECOND } from "../../lib/time.js";
import type { PreparedRequest } from "../../platform/objects.js";
import { USER_AGENT } from "../../platform/security/headers.js";

/* These functions write and read the client-credentials grant of RFC 6749, section 4.4. */

/** The client's secret is in the clear. */
export function tokenRequest(
  client: OAuthClient,
): Pick<PreparedRequest, "method" | "url" | "headers" | "body"> {
  const { client_id, client_secret, scopes, audience } = client;
  const form = new URLSearchParams({ grant_type: "client_credentials" });
  if (scopes?.length) form.set("scope", scopes.join(" "));
  if (audience) form.set("audience", audience);
  const headers: Record<string, string> = {
    "content-type": "application/x-www-form-urlencoded",
    accept: "application/json",
    "user-agent": USER_AGENT,
  };
  if (client.client_auth === "post") {
    form.set("client_id", client_id);
    form.set("client_secret", client_secret);
  } else {
    // Unlike plain Basic authentication, OAuth escapes both parts first.
    const pair = [client_id, client_secret].map(encodeURIComponent).join(":");
    headers.authorization = `Basic ${btoa(pair)}`;
  }
  return { method: "POST", url: client.token_url, headers, body: form.toString() };
}

/** A token that comes with no lifetime is taken to have this one. A receiver's 401 would end it sooner. */
const USUAL_LIFETIME = 10 * MINUTE;

/** `token_type` is not read, since servers spell "Bearer" in many ways. Some send `expires_in` as text. */
const Granted = z.object({
  access_token: z.string().regex(/^[!-~]{1,16384}$/),
  expires_in: z.coerce.number().positive().optional().catch(undefined),
});
const Refused = z.object({ error: z.string().regex(/^[\w.-]{1,64}$/) });

export type Grant = { token: string; lifetimeMs: number } | { reason: string };

/** Of the answer's body, only the error's code is ever shown. The rest could be anything that the URL serves. */
export function readGrant({ statusCode, error, body, detail }: Reply, client: OAuthClient): Grant {
  if (statusCode === null) return { reason: `the token server was not reached: ${detail}` };
  const answer = parseJson(body ?? "");
  const granted = error ? undefined : Granted.safeParse(answer).data;
  if (granted) {
    const lifetimeMs = granted.expires_in ? granted.expires_in * SECOND : USUAL_LIFETIME;
    return { token: granted.access_token, lifetimeMs: Math.min(lifetimeMs, DAY) };
  }
  const code = Refused.safeParse(answer).data?.error;
  const answered = `the token server answered ${statusCode}`;
  if (code && !code.includes(client.client_secret)) return { reason: `${answered}: ${code}` };
  if (error === "redirect") return { reason: `${answered}, and a redirect is never followed` };
  return { reason: error ? answered : `${answered} with no usable access_token` };
}
