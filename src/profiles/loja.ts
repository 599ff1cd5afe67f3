import { iso } from "../lib/time.js";
import { type Profile, withData } from "./profile.js";
import { timestamped } from "./timestamped.js";

/** Follows the format and the rules that loja.gg publishes. */
export const loja: Profile = {
  formatTime: (time) => iso(time).replace(/\.\d+Z$/, "Z"),
  render: ({ id, type, createdAt, environment, data }) =>
    withData({ id, type, livemode: environment === "live", created_at: createdAt }, "data", data),
  dataKey: "data",
  scheme: timestamped,
  policy: {
    retry_schedule: [60, 300, 1800, 7200, 21_600, 86_400],
    jitter: 0,
    timeout_seconds: 15,
    max_endpoints: 20,
    header_prefix: "X-Huskpay",
  },
  port443Only: true,
  goneDisables: false,
  honorsRetryAfter: false,
  testEventType: "webhook.test",
  readsLastSignatureOnly: true,
  eventTypes: {
    "checkout.session.completed": "A buyer finished the checkout. Payment may still be open.",
    "order.created": "An order was placed.",
    "order.paid": "An order was paid. Release the goods on this event.",
    "order.failed": "An order's payment failed.",
    "order.refunded": "An order was refunded.",
    "order.chargeback": "An order's payment was charged back.",
    "subscription.created": "A subscription began.",
    "subscription.renewed": "A subscription was renewed.",
    "subscription.canceled": "A subscription was canceled.",
  },
};
