import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

export const PROFILES = ["standard", "loja", "qorvie"];
const SIGNATURE_HEADERS = {
  standard: "webhook-signature",
  loja: "x-huskpay-signature",
  qorvie: "qorviepay-signature",
};

export const signatureOf = (profile, request) => request.headers[SIGNATURE_HEADERS[profile]];

/** Whether an independent library accepts a request, at the clock's present time. */
export async function accepts(profile, secret, request) {
  try {
    if (profile === "standard") new Webhook(secret).verify(request.body, request.headers);
    else {
      const crypto = Stripe.createSubtleCryptoProvider();
      await Stripe.webhooks.signature.verifyHeaderAsync(
        request.body,
        signatureOf(profile, request),
        secret,
        300,
        crypto,
      );
    }
    return true;
  } catch {
    return false;
  }
}
