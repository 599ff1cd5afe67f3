import { say } from "../contract/messages/index.js";
import { toHex, utf8 } from "../lib/bytes.js";
import type { Scheme } from "./profile.js";

/** Signs as `t=<seconds>,v1=<hex>`, keyed with the whole secret. The loja and qorvie profiles share it. */
export const timestamped: Scheme = {
  keyOf: (secret) => (secret ? utf8(secret) : null),
  secretRule: say.empty,
  takesEd25519: false,
  preamble: ({ timestamp }) => `${timestamp}.`,
  headers: {
    Signature: ({ timestamp }, signatures) =>
      [`t=${timestamp}`, ...signatures.map(({ bytes }) => `v1=${toHex(bytes)}`)].join(","),
    "Event-Id": ({ eventId }) => eventId,
    "Event-Type": ({ eventType }) => eventType,
    "Delivery-Id": ({ deliveryId }) => deliveryId,
    "Delivery-Attempt": ({ attempt }) => String(attempt),
  },
};
