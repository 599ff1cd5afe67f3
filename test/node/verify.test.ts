import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import { describe, expect, test } from "vitest";
import { verify } from "../../dist/client/verify.js";
import { generateSecret } from "../../dist/profiles/signing.js";

/* Other libraries sign here, so that Recado's verifier is not checked against Recado's signer. */

const body = '{"id":"evt_1","data":{"name":"Conceição 👩‍👩‍👧","n":9007199254740993123}}';
const [secret, other] = [generateSecret(), generateSecret()];
const timestamp = 1_800_000_000;
const now = timestamp * 1000;

const standard = (...secrets) => ({
  "webhook-id": "evt_1",
  "webhook-timestamp": String(timestamp),
  "webhook-signature": secrets
    .map((key) => new Webhook(key).sign("evt_1", new Date(now), body))
    .join(" "),
});
const timestamped =
  (name) =>
  (...secrets) => ({
    [name]: secrets
      .map((secret) =>
        Stripe.webhooks.generateTestHeaderString({ payload: body, secret, timestamp }),
      )
      .join()
      .replaceAll(`,t=${timestamp}`, ""),
  });

describe.each([
  ["standard", standard],
  ["loja", timestamped("x-huskpay-signature")],
  ["qorvie", timestamped("QorviePay-Signature")],
])("%s", (profile, sign) => {
  const check = (options) =>
    verify({ profile, secret, body, headers: sign(secret), now, ...options });
  const garbled = Object.fromEntries(Object.keys(sign(secret)).map((name) => [name, "t=,v1"]));

  test.each([
    ["text", {}],
    ["a Buffer", { body: Buffer.from(body) }],
    ["an ArrayBuffer", { body: new TextEncoder().encode(body).buffer }],
    ["Headers", { headers: new Headers(sign(secret)) }],
    ["the new secret in a rotation", { headers: sign(secret, other) }],
    ["the old secret in a rotation", { headers: sign(other, secret) }],
    ["one of several secrets", { secret: [other, ` ${secret}\n`] }],
    ["a request of five minutes ago", { now: now + 300_000 }],
  ])("accepts %s", async (_, options) => {
    expect(await check(options)).toEqual({ id: "evt_1", event: JSON.parse(body), text: body });
  });

  test.each([
    ["signature_mismatch", { body: `${body} ` }],
    ["signature_mismatch", { secret: other }],
    ["timestamp_out_of_tolerance", { now: now + 301_000 }],
    ["timestamp_out_of_tolerance", { now: now - 301_000 }],
    ["missing_header", { headers: {} }],
    ["missing_header", { headerPrefix: "Acme" }],
    ["malformed_header", { headers: garbled }],
    ["body_not_raw", { body: JSON.parse(body) }],
    ["invalid_secret", { secret: undefined }],
  ])("refuses with %s", async (code, options) => {
    await expect(check(options)).rejects.toMatchObject({ name: "VerificationError", code });
  });
});
