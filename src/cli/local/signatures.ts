import { VerificationError, type Verified, verify } from "../../client/verify.js";
import type { ProfileName } from "../../contract/tenants.js";
import { unseal } from "../../platform/security/vault.js";
import { rulesOf } from "../../profiles/index.js";
import type { Secrets } from "../secrets.js";
import type { Received } from "./receiver.js";
import type { LocalWorker } from "./worker.js";

interface Signer {
  id: string;
  /** `secrets` and `policy` are JSON text. */
  secrets: string;
  profile: ProfileName;
  policy: string;
}

const SIGNERS = `SELECT e.id, e.secrets, t.profile, t.policy
  FROM endpoints e JOIN tenants t ON t.id = e.tenant_id
  WHERE e.url LIKE 'http://%:' || ? || '%' AND e.secrets != '[]' ORDER BY e.seq`;

/**
 * Verifies a request to the local receiver at `port`, for whichever endpoint points there. The API
 * shows a secret only once, so the secrets are read from the local databases.
 */
export async function verifyAsAnyEndpoint(
  worker: LocalWorker,
  keys: Secrets,
  port: number,
  { headers, body }: Received,
): Promise<Verified<unknown>> {
  if (headers.authorization?.startsWith("AWS4-HMAC-SHA256 "))
    throw new Error(
      "It is meant for AWS, and this receiver takes only webhooks and chat messages.",
    );
  let failure: unknown = new Error("No endpoint has this receiver's URL.");
  for (const signer of await worker.queryEveryShard<Signer>(SIGNERS, String(port))) {
    const stored: { sealed: string; publicKey?: string }[] = JSON.parse(signer.secrets);
    const secret = await Promise.all(
      stored.map(({ publicKey, sealed }) => publicKey ?? unseal(keys, signer.id, sealed)),
    );
    const { profile } = signer;
    const { policy } = rulesOf({ profile, policy: JSON.parse(signer.policy) });
    const { header_prefix: headerPrefix, envelope } = policy;
    try {
      return await verify({ secret, profile, headerPrefix, envelope, headers, body });
    } catch (error) {
      // The signature has matched by then, so a further endpoint would only hide the cause.
      if (error instanceof VerificationError && error.code === "unknown_event_id") throw error;
      failure = error;
    }
  }
  throw failure;
}
