import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { onTestFinished, vi } from "vitest";
import { listenOn } from "../../dist/cli/local/ports.js";

/** Basic authentication and forms each give some of these characters a meaning. */
const CLIENT = { client_id: "recado:shop 7", client_secret: `a+b c:d%20e&f=g/h?#"'\\~` };
const SCOPES = ["orders:write", "https://example.com/refunds"];

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

/**
 * Runs oidc-provider with one client, until the test ends. `auth` is an endpoint's setting for it, and
 * `requests` holds each request for a token.
 */
export async function tokenServer() {
  const server = createServer();
  onTestFinished(() => server.close().closeAllConnections());
  // A busy workerd may notice too late that an idle connection was closed.
  server.keepAliveTimeout = 0;
  const url = `http://127.0.0.1:${await listenOn(server, 0)}`;
  // Each provider warns once that it keeps its tokens in memory, which suits a test.
  vi.spyOn(console, "warn").mockImplementationOnce(() => {});
  const provider = new Provider(url, {
    clients: [
      {
        ...CLIENT,
        grant_types: ["client_credentials"],
        scope: SCOPES.join(" "),
        response_types: [],
        redirect_uris: [],
      },
    ],
    scopes: [...SCOPES, "admin"],
    features: {
      clientCredentials: { enabled: true },
      introspection: { enabled: true, allowedPolicy: () => true },
      revocation: { enabled: true },
      devInteractions: { enabled: false },
    },
    ttl: { ClientCredentials: 3600 },
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["unused"] },
  });
  const requests = [];
  provider.use(async (context, next) => {
    await next();
    if (context.path !== "/token") return;
    // The provider takes a secret in either place from any client, so the place is noted here.
    const clientAuth = context.get("authorization") ? "basic" : "post";
    requests.push({ clientAuth, status: context.status, token: context.body.access_token });
  });
  server.on("request", provider.callback());

  const ask = (action, token) =>
    fetch(`${url}/token/${action}`, {
      method: "POST",
      body: new URLSearchParams({ ...CLIENT, token }),
    });
  return {
    auth: { type: "oauth2", token_url: `${url}/token`, ...CLIENT, scopes: SCOPES },
    requests,
    introspect: async (token) => (await ask("introspection", token)).json(),
    revoke: (token) => ask("revocation", token),
  };
}
