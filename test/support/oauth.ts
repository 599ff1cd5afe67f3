import { receiver } from "./network.js";

export const CLIENT_SECRET = "a-client-secret-that-nothing-may-show";

/** A token server that numbers its tokens. `auth` is an endpoint's setting for it. */
export function tokenServer(grant = { expires_in: 3600 }) {
  const server = receiver(() => {
    server.latest = `access-token-${server.requests.length}-of-${server.hostname}`;
    return Response.json({ access_token: server.latest, token_type: "Bearer", ...grant });
  });
  server.url = `https://${server.hostname}/oauth/token`;
  server.auth = {
    type: "oauth2",
    token_url: server.url,
    client_id: "recado",
    client_secret: CLIENT_SECRET,
  };
  return server;
}

/** An endpoint whose receiver takes only the latest token of its token server, which is `tokens`. */
export async function oauthEndpoint(shop, settings = {}, tokens = tokenServer()) {
  // The wait lets requests overlap, where the endpoint allows that.
  const answer = ({ headers }) =>
    scheduler.wait(0).then(() => (headers.authorization === `Bearer ${tokens.latest}` ? 200 : 401));
  const auth = { ...tokens.auth, ...settings.auth };
  return { ...(await shop.endpoint(answer, { ...settings, auth })), tokens };
}
