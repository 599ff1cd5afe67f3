import { generateKeyPairSync, verify } from "node:crypto";
import { createServer } from "node:http";
import { Webhook } from "svix";
import { listenOn } from "../dist/cli/local/ports.js";
import { generateSecret } from "../dist/profiles/signing.js";

export const SECRET = generateSecret();
const keyPair = generateKeyPairSync("ed25519");
const seed = Buffer.from(keyPair.privateKey.export({ format: "jwk" }).d, "base64url");
export const PRIVATE_KEY = `whsk_${seed.toString("base64")}`;
const VERIFY_ONE_IN = 200;
export const SLOW_MS = 200;

function assertSigned(body, headers) {
  const [version, signature] = (headers["webhook-signature"] ?? headers["svix-signature"]).split(
    ",",
  );
  if (version === "v1") return new Webhook(SECRET).verify(body, headers);
  const content = Buffer.from(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`);
  if (!verify(null, content, keyPair.publicKey, Buffer.from(signature, "base64")))
    throw new Error("An Ed25519 signature is wrong.");
}

/** `read` returns a request's events, and the body of its answer if there is one. `verify` throws unless it is signed. */
export const WEBHOOKS = {
  read(headers, chunks) {
    const id = headers["webhook-id"] ?? headers["svix-id"];
    return { events: id.startsWith("bat_") ? JSON.parse(Buffer.concat(chunks)).events : [{ id }] };
  },
  verify: assertSigned,
};

/** The receiver that every sender delivers to. It answers 200: at once, after `SLOW_MS` under /slow, and never under /hang. */
export async function startSink(protocol = WEBHOOKS) {
  /** Tells when each delivery first arrived, by its path and its event's id. */
  const seen = new Map();
  let lastChunks = [];
  let wanted = { count: Infinity };
  function accept({ url, headers }, chunks, response) {
    const { events, answer } = protocol.read(headers, chunks);
    for (const event of events)
      if (!seen.has(url + event.id)) seen.set(url + event.id, performance.now());
    lastChunks = chunks;
    if (seen.size === wanted.count) wanted.resolve(performance.now());
    response.end(answer);
  }
  const server = createServer((request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
      if (request.url.startsWith("/hang")) return;
      if (seen.size % VERIFY_ONE_IN === 0) protocol.verify(Buffer.concat(chunks), request.headers);
      if (request.url.startsWith("/slow")) setTimeout(accept, SLOW_MS, request, chunks, response);
      else accept(request, chunks, response);
    });
  });
  server.keepAliveTimeout = 600_000;
  const port = await listenOn(server, 0);
  return {
    urls: (count, path = "hooks") =>
      Array.from({ length: count }, (_, index) => `http://127.0.0.1:${port}/${path}/${index}`),
    /** Milliseconds from the start of `publish` until `count` distinct deliveries have arrived. */
    async time(count, publish) {
      seen.clear();
      let timer;
      const arrived = new Promise((resolve, reject) => {
        wanted = { count, resolve };
        timer = setTimeout(
          () => reject(new Error(`Only ${seen.size} of ${count} arrived.`)),
          180_000,
        );
      });
      const startedAt = performance.now();
      const [endedAt] = await Promise.all([arrived, publish()]).finally(() => clearTimeout(timer));
      return endedAt - startedAt;
    },
    /** The distinct deliveries that have arrived. */
    count: () => seen.size,
    countAt: (path) => [...seen.keys()].filter((key) => key.startsWith(`/${path}/`)).length,
    arrivalOf: (url, eventId) => seen.get(new URL(url).pathname + eventId),
    lastBody: () => String(Buffer.concat(lastChunks)),
    stop: () => server.close().closeAllConnections(),
  };
}
