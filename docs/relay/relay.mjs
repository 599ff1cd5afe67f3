// The relay's server takes what worker.mjs has wrapped, and makes that request from this machine.
import { createHash, timingSafeEqual } from "node:crypto";
import dns from "node:dns";
import { createServer } from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import { checkedLookup, isPublic, notPublic } from "./addresses.mjs";

/** The largest body is a script's result of 2 MiB, which a queue's JSON may escape to twice that. */
const MAX_REQUEST_BYTES = 5 * 1024 * 1024;
/** Recado reads no more of an answer than this. */
const MAX_ANSWER_BYTES = 64 * 1024;
/** Recado itself waits 30 s at most. */
const TIMEOUT_MS = 35_000;

/** These belong to one hop. `cf-access-*` passes, since an endpoint may have it among its own headers. */
const HOP_HEADERS =
  /^(host|connection|keep-alive|upgrade|te|trailer|transfer-encoding|expect|content-length|cdn-loop|proxy-.*|cf-(?!access-).*)$/i;
const ANSWER_HEADERS = ["content-type", "content-encoding", "retry-after", "webhook-delivery"];

const digest = (text) => createHash("sha256").update(text).digest();

/** Returns null if there is too much. The rest is still read, so that the caller gets the refusal. */
async function readBody(incoming) {
  const chunks = [];
  let size = 0;
  for await (const chunk of incoming) {
    size += chunk.length;
    if (size <= MAX_REQUEST_BYTES) chunks.push(chunk);
  }
  return size <= MAX_REQUEST_BYTES ? Buffer.concat(chunks) : null;
}

/** Returns null unless the bytes are a wrapped request to an https:// URL. */
function unwrap(bytes) {
  try {
    const end = bytes.indexOf("\n");
    const { method, url, headers } = JSON.parse(bytes.subarray(0, end));
    const target = new URL(url);
    if (end < 0 || target.protocol !== "https:" || target.username || target.password) return null;
    const kept = Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name));
    return { method, target, headers: Object.fromEntries(kept), body: bytes.subarray(end + 1) };
  } catch {
    return null;
  }
}

/** Resolves once the receiver's headers have come. Node follows no redirect. */
function send({ method, target, headers, body }, { isAllowed, lookup, agent }, signal) {
  return new Promise((resolve, reject) => {
    // Node calls no lookup for a host that is an address already.
    const host = target.hostname.replace(/^\[|\]$/g, "");
    if (isIP(host) && !isAllowed(host)) throw notPublic();
    const options = { method, headers, agent, signal, lookup: checkedLookup(lookup, isAllowed) };
    https
      .request(target, options, resolve)
      .on("error", reject)
      // A receiver that switches protocols ends the request with no error.
      .on("close", () => reject(new Error("The receiver gave no answer.")))
      .end(body);
  });
}

/** Returns the status that Cloudflare gives for such a failure, which Recado knows how to read. */
function statusOf({ code = "", syscall }) {
  if (code === "ABORT_ERR") return 524;
  if (syscall === "getaddrinfo") return 530;
  if (code === "ECONNREFUSED") return 521;
  if (code === "ETIMEDOUT") return 522;
  if (/UNREACH|ADDRESS_NOT_PUBLIC/.test(code)) return 523;
  if (/CERT|UNABLE_TO_/.test(code)) return 526;
  return /SSL|TLS|EPROTO/.test(code) ? 525 : 520;
}

/** The status goes out at once, so that a slow body can't turn a delivery into a timeout. */
async function passBack(answer, outgoing) {
  const headers = Object.entries(answer.headers).filter(([name]) => ANSWER_HEADERS.includes(name));
  outgoing.writeHead(200, { ...Object.fromEntries(headers), "relay-status": answer.statusCode });
  outgoing.flushHeaders();
  let room = MAX_ANSWER_BYTES;
  for await (const chunk of answer) {
    outgoing.write(chunk.subarray(0, room));
    room -= chunk.length;
    if (room <= 0) break;
  }
}

async function forward(request, outgoing, settings) {
  const ending = new AbortController();
  const timer = setTimeout(() => ending.abort(), settings.timeoutMs);
  outgoing.on("close", () => ending.abort());
  // A path may hold a secret, and an error's message may quote a header, so neither is logged.
  const { host } = request.target;
  try {
    const answer = await send(request, settings, ending.signal);
    settings.log({ host, status: answer.statusCode });
    await passBack(answer, outgoing);
  } catch (error) {
    // If only the body broke off, the receiver's status stands.
    if (outgoing.headersSent) return;
    const [status, code = "NO_ANSWER"] = [statusOf(error), error.code];
    settings.log({ host, status, code });
    outgoing.writeHead(200, { "relay-status": status });
    outgoing.write(`The platform's relay got no answer from the receiver: ${code}`);
  } finally {
    clearTimeout(timer);
    outgoing.end();
  }
}

/** Only `token` is needed. An `agent` can bring a client certificate, a private CA or a local address. */
export function createRelay({
  token,
  isAllowed = isPublic,
  lookup = dns.lookup,
  // This agent keeps no connection open. One that a receiver closed as it was reused would cost an attempt.
  agent = new https.Agent(),
  timeoutMs = TIMEOUT_MS,
  log = (fields) => console.log(JSON.stringify(fields)),
}) {
  if (!(token?.length >= 32)) throw new Error("RELAY_TOKEN must have 32 characters or more.");
  // Digests are of one length, so the comparison takes the same time for any token.
  const expected = digest(`Bearer ${token}`);

  async function handle(incoming, outgoing) {
    const refuse = (status) => {
      log({ refused: status });
      outgoing.writeHead(status).end();
    };
    if (!timingSafeEqual(digest(incoming.headers.authorization ?? ""), expected))
      return refuse(401);
    const bytes = await readBody(incoming);
    const request = bytes && unwrap(bytes);
    if (!request) return refuse(bytes ? 400 : 413);
    await forward(request, outgoing, { isAllowed, lookup, agent, timeoutMs, log });
  }

  // The proxy in front closes idle connections. If this side did, it could lose a request on its way.
  const limits = { requestTimeout: TIMEOUT_MS, keepAliveTimeout: 0 };
  return createServer(limits, (incoming, outgoing) =>
    handle(incoming, outgoing).catch(() => outgoing.destroy()),
  );
}
