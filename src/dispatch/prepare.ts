import type { Env } from "../env.js";
import { Fault } from "../lib/fault.js";
import { SECOND } from "../lib/time.js";
import { rulesOf } from "../profiles/index.js";
import type { Profile } from "../profiles/profile.js";
import { importSecret, liveSecrets, type SigningKey, signedHeaders } from "../profiles/signing.js";
import { isOwnedHeader, USER_AGENT } from "../security/headers.js";
import { mapValues, unseal } from "../security/vault.js";
import type { DueDelivery, EndpointSnapshot } from "../store/shard/queue.js";

interface Opened {
  keys: { key: SigningKey; expiresAt: number | null }[];
  headers: Record<string, string>;
}

async function open(env: Env, endpoint: EndpointSnapshot): Promise<Opened> {
  const { profile, policy } = rulesOf(endpoint.tenant);
  const live = liveSecrets(endpoint.secrets);
  const keys = live.map(async ({ sealed, expiresAt }) => {
    const secret = await unseal(env, endpoint.id, sealed);
    return { key: await importSecret(profile.scheme, secret), expiresAt };
  });
  // A name that was free when it was saved may have become Recado's, with a new prefix.
  const custom = Object.entries(endpoint.headers).filter(
    ([name]) => !isOwnedHeader(name, policy.header_prefix),
  );
  try {
    return {
      keys: await Promise.all(keys),
      headers: await mapValues(Object.fromEntries(custom), (value) =>
        unseal(env, endpoint.id, value),
      ),
    };
  } catch (cause) {
    throw new Fault("secret", cause);
  }
}

/** All that a request needs to know of its endpoint. */
export interface Target extends Opened {
  endpoint: EndpointSnapshot;
  url: URL;
  profile: Profile;
  prefix: string;
  timeoutMs: number;
}

/** An endpoint's decrypted secrets and custom headers, kept in memory until they change. */
export class Credentials {
  #source = "";
  #opened: Opened = { keys: [], headers: {} };

  constructor(private readonly env: Env) {}

  async targetOf(endpoint: EndpointSnapshot): Promise<Target> {
    const source = JSON.stringify([endpoint.secrets, endpoint.headers, endpoint.tenant]);
    if (source !== this.#source) this.#opened = await open(this.env, endpoint);
    this.#source = source;
    const { profile, policy } = rulesOf(endpoint.tenant);
    const { keys, headers } = this.#opened;
    const timeoutMs = policy.timeout_seconds * SECOND;
    return {
      keys,
      headers,
      endpoint,
      url: new URL(endpoint.url),
      profile,
      prefix: policy.header_prefix,
      timeoutMs,
    };
  }
}

/** Every header of a delivery's next attempt, signed now. */
export async function headersFor(
  target: Target,
  delivery: DueDelivery,
): Promise<Record<string, string>> {
  const now = Date.now();
  const keys = liveSecrets(target.keys);
  const signed = await signedHeaders(
    { scheme: target.profile.scheme, prefix: target.prefix, keys: keys.map(({ key }) => key) },
    {
      eventId: delivery.eventId,
      eventType: delivery.eventType,
      deliveryId: delivery.id,
      attempt: delivery.attemptCount + 1,
      timestamp: Math.floor(now / SECOND),
    },
    delivery.body,
  );
  signed["user-agent"] = USER_AGENT;
  return Object.assign(signed, target.headers);
}
