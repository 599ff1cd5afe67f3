// A webhook receiver for Node 20 or later, with no dependencies.
// WEBHOOK_SECRET=whsec_... WEBHOOK_PROFILE=standard PORT=3000 node receiver.mjs
import { createHmac, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const TOLERANCE_SECONDS = 300;
const PREFIXES = { standard: "webhook", loja: "x-huskpay", qorvie: "qorviepay" };

/** `body` is a Buffer of the request's own bytes. */
function verify(profile, secret, headers, body) {
  const header = (name) => headers[`${PREFIXES[profile]}-${name}`] ?? "";
  const standard = profile === "standard";
  const parts = header("signature").split(standard ? " " : ",");
  const timestamp = standard
    ? header("timestamp")
    : parts.find((part) => part.startsWith("t="))?.slice(2);
  if (!/^\d{1,12}$/.test(timestamp ?? "")) return false;
  if (Math.abs(Date.now() / 1000 - Number(timestamp)) > TOLERANCE_SECONDS) return false;

  const key = standard ? Buffer.from(secret.replace(/^whsec_/, ""), "base64") : secret;
  const preamble = standard ? `${header("id")}.${timestamp}.` : `${timestamp}.`;
  const hmac = createHmac("sha256", key).update(preamble).update(body);
  const expected = Buffer.from(
    standard ? `v1,${hmac.digest("base64")}` : `v1=${hmac.digest("hex")}`,
  );
  // During a rotation there are several signatures. Any one of them will do.
  return parts
    .map((part) => Buffer.from(part))
    .some((part) => part.length === expected.length && timingSafeEqual(part, expected));
}

const { WEBHOOK_SECRET: secret, WEBHOOK_PROFILE: profile = "standard", PORT = 3000 } = process.env;
if (!secret || !PREFIXES[profile])
  throw new Error("Set WEBHOOK_SECRET, and a known WEBHOOK_PROFILE.");

createServer(async (request, response) => {
  const body = await buffer(request).catch(() => Buffer.alloc(0));
  if (!verify(profile, secret, request.headers, body)) return response.writeHead(401).end();
  const event = JSON.parse(body);
  // Store the event under its id here, ignoring an id that you already have. Do the work later.
  console.log("verified", event.id);
  response.writeHead(204).end();
}).listen(PORT, "127.0.0.1", () => console.log("listening"));
