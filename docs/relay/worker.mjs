// The Cloudflare half of a relay. Recado binds it as EGRESS_NAME, and it hands each request to server.mjs.
// It needs the variable RELAY_URL and the secret RELAY_TOKEN.

const ANSWER_HEADERS = ["content-type", "retry-after", "webhook-delivery"];
const WITHOUT_BODY = [204, 205, 304];
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** Recado reads a 521 as a failed connection, and tries again. Merchants can read the text. */
function relayFailure(cause) {
  console.error(`The relay ${cause}.`);
  return new Response(`The platform's relay ${cause}.`, { status: 521 });
}

/** Over plain HTTP, the token and the payloads would cross the internet in the clear. */
function isConfigured({ RELAY_URL, RELAY_TOKEN }) {
  if (!RELAY_TOKEN || !URL.canParse(RELAY_URL)) return false;
  const { protocol, hostname } = new URL(RELAY_URL);
  return protocol === "https:" || LOOPBACK.includes(hostname);
}

/**
 * Writes a request as one line of JSON, followed by its body. Inside another request's body, its
 * headers can't be changed, added to or logged by Cloudflare or by a proxy in front of the server.
 */
async function wrap(request) {
  const { method, url, headers } = request;
  const head = JSON.stringify({ method, url, headers: Object.fromEntries(headers) });
  return new Blob([head, "\n", await request.arrayBuffer()]);
}

/** Only `relay-status` speaks for the receiver. The relay's own 401, 404, 410 or 200 must never pass for that. */
async function unwrap(answer) {
  const status = Number(answer.headers.get("relay-status"));
  if (answer.status !== 200 || !(status >= 200 && status <= 599)) {
    await answer.body?.cancel();
    return relayFailure(`answered ${answer.status} itself`);
  }
  const headers = [...answer.headers].filter(([name]) => ANSWER_HEADERS.includes(name));
  return new Response(WITHOUT_BODY.includes(status) ? null : answer.body, { status, headers });
}

export default {
  async fetch(request, env) {
    if (!isConfigured(env)) return relayFailure("lacks its token or an https:// URL");
    const answer = await fetch(env.RELAY_URL, {
      method: "POST",
      headers: { authorization: `Bearer ${env.RELAY_TOKEN}` },
      body: await wrap(request),
      redirect: "manual",
    }).catch(() => null);
    return answer ? unwrap(answer) : relayFailure("was not reached");
  },
};
