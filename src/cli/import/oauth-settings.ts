import { z } from "zod";
import { OAuthClient } from "../../contract/auth.js";
import { isAuthorization } from "../../features/endpoints/url-credentials.js";
import { lookFor, readSetting, type Setting } from "./extras.js";
import { disabling, type Loss, type Run } from "./run.js";
import { hasCredentials, isPlausibleUrl, URL_RULE } from "./urls.js";

/* These functions turn an endpoint's OAuth settings in Svix into its `auth` in Recado. */

const Pairs = z.record(z.string(), z.string()).nullish();

const OAuthOut = z.object({
  grantType: z.string(),
  authMethod: z.string(),
  tokenUrl: z.string(),
  clientId: z.string(),
  /** Svix takes the secret under this name. Its published clients don't expect it in an answer. */
  clientSecret: z.string().nullish(),
  scopes: z.array(z.string()).nullish(),
  extraParams: Pairs,
  extraHeaders: Pairs,
});
type OAuthOut = z.infer<typeof OAuthOut>;

const METHODS = new Map([
  ["clientSecretBasic", "basic"],
  ["clientSecretPost", "post"],
]);

/** A mask may leave a few characters showing. */
const MASKED = /\*{3}|•{3}|^\W*(redacted|hidden|masked)\W*$/i;

export const SET_AUTH = "Set the endpoint's auth, and enable it";
const ASK_OWNER =
  "Ask the receiver's owner for a client that needs only an id and a secret. Set it as the endpoint's auth, and enable it";
const KEEP_ONE = "Remove that header, set the endpoint's auth, and enable it";

export function withoutOAuth(cause: string, advice: string): Loss {
  return disabling(`its OAuth settings are left out: ${cause}. ${advice}`);
}

/** Says what Svix asks of the token server that Recado can't. Values may be secret, so only names are shown. */
function unsupportedIn(given: OAuthOut): string | undefined {
  const { grantType, authMethod, extraParams, extraHeaders } = given;
  if (grantType !== "clientCredentials") return `Recado lacks the grant ${grantType}`;
  if (!METHODS.has(authMethod)) return `Recado lacks the method ${authMethod}`;
  const params = Object.keys(extraParams ?? {}).filter((name) => name !== "audience");
  const extras = [...params, ...Object.keys(extraHeaders ?? {})];
  if (extras.length > 0) return `Recado can't send ${extras.join(", ")} to the token server`;
}

function fitOAuth(config: unknown, isLocal: boolean): OAuthClient | Loss {
  const given = OAuthOut.safeParse(config).data;
  if (!given) return withoutOAuth("Svix doesn't show them in a known form", SET_AUTH);
  const unsupported = unsupportedIn(given);
  if (unsupported) return withoutOAuth(unsupported, ASK_OWNER);
  const { clientSecret } = given;
  if (!clientSecret || MASKED.test(clientSecret))
    return withoutOAuth(
      "Svix doesn't show the client secret",
      "Get it from the receiver's owner, set the endpoint's auth, and enable it",
    );
  const { data: auth, error } = OAuthClient.safeParse({
    type: "oauth2",
    token_url: given.tokenUrl,
    client_id: given.clientId,
    client_secret: clientSecret,
    // Scopes are sent with spaces between them, so an entry that holds several means the same as a list.
    scopes: given.scopes?.flatMap((scope) => scope.split(" ")).filter(Boolean),
    audience: given.extraParams?.audience,
    client_auth: METHODS.get(given.authMethod),
  });
  const refused = (field: string, rule?: string): Loss =>
    withoutOAuth(`${field} is refused: ${rule}`, SET_AUTH);
  if (error) return refused(String(error.issues[0]?.path[0]), error.issues[0]?.message);
  if (auth.client_secret !== clientSecret)
    return refused("client_secret", "must not start or end with a space");
  if (hasCredentials(auth.token_url)) return refused("token_url", "must hold no user or password");
  return isPlausibleUrl(auth.token_url, isLocal) ? auth : refused("token_url", URL_RULE);
}

/** This is either the `auth` to store, or the loss that says why there is none. */
export type FittedOAuth = { auth: OAuthClient; loss?: never } | { auth?: never; loss: Loss };

/** Reads the OAuth settings of the source's endpoint at `path`. Returns undefined if it has none. */
export async function readOAuth(
  { source, isLocal }: Run,
  path: string,
  { url, headers }: { url: string; headers: Record<string, string> },
): Promise<FittedOAuth | undefined> {
  let setting: Setting | undefined;
  const [ifUnreadable] = await lookFor("OAuth", disabling, async () => {
    setting = await readSetting(source, `${path}/oauth`);
    return [];
  });
  if (ifUnreadable) return { loss: ifUnreadable };
  if (!setting) return undefined;
  if (!setting.enabled)
    return {
      loss: withoutOAuth(
        "Svix shows them as switched off",
        "Set the endpoint's auth if its receiver wants a token, and enable it",
      ),
    };
  const fitted = fitOAuth(setting.config, isLocal);
  if ("effect" in fitted) return { loss: fitted };
  // Recado turns a user and password in the URL into this header.
  if (hasCredentials(url) || Object.keys(headers).some(isAuthorization))
    return { loss: withoutOAuth("it also has an Authorization header", KEEP_ONE) };
  return { auth: fitted };
}
