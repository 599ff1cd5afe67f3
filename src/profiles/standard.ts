import { say } from "../contract/messages/index.js";
import { fromBase64, toBase64 } from "../lib/bytes.js";
import { iso } from "../lib/time.js";
import { type Profile, withData } from "./profile.js";

const SECRET =
  /^whsec_(?=.)((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?)$/;

const VERSIONS = { hmac: "v1", ed25519: "v1a" };

/** Follows the Standard Webhooks specification. */
export const standard: Profile = {
  formatTime: iso,
  render: ({ id, type, createdAt, environment, data }) =>
    withData({ id, type, timestamp: createdAt, livemode: environment === "live" }, "data", data),
  dataKey: "data",
  scheme: {
    keyOf(secret) {
      const encoded = SECRET.exec(secret)?.[1];
      return encoded === undefined ? null : fromBase64(encoded);
    },
    secretRule: say.badHmacSecret,
    takesEd25519: true,
    preamble: ({ eventId, timestamp }) => `${eventId}.${timestamp}.`,
    headers: {
      id: ({ eventId }) => eventId,
      timestamp: ({ timestamp }) => String(timestamp),
      signature: (_, signatures) =>
        signatures.map(({ signing, bytes }) => `${VERSIONS[signing]},${toBase64(bytes)}`).join(" "),
      "delivery-id": ({ deliveryId }) => deliveryId,
      attempt: ({ attempt }) => String(attempt),
    },
  },
  policy: {
    retry_schedule: [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400],
    jitter: 0.1,
    timeout_seconds: 15,
    max_endpoints: 20,
    header_prefix: "webhook",
  },
  port443Only: false,
  goneDisables: true,
  honorsRetryAfter: true,
  testEventType: "webhook.test",
  readsLastSignatureOnly: false,
  eventTypes: {},
};
