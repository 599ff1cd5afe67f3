import { SEALED_COLUMNS } from "../features/endpoints/settings.js";
import { Fault } from "../lib/fault.js";
import { SECOND } from "../lib/time.js";
import { unpackBody } from "../platform/bodies.js";
import type { Env } from "../platform/env.js";
import type { PreparedRequest } from "../platform/objects.js";
import {
  type AddressRules,
  addressRules,
  type BlockedAddress,
  checkAddress,
} from "../platform/security/address.js";
import { isOwnedHeader, USER_AGENT } from "../platform/security/headers.js";
import { mapValues, unseal } from "../platform/security/vault.js";
import { importPrivateKey } from "../profiles/ed25519.js";
import { type Rules, rulesOf } from "../profiles/index.js";
import { requestBodyOf } from "../profiles/profile.js";
import { importSecret, liveSecrets, type SigningKey, signedHeaders } from "../profiles/signing.js";
import type { DueDelivery, EndpointSnapshot } from "./queue.sql.js";

/** Holds an endpoint's secrets and custom headers, decrypted. */
interface Credentials {
  keys: { key: SigningKey; expiresAt: number | null }[];
  headers: Record<string, string>;
}

async function decrypt(env: Env, endpoint: EndpointSnapshot): Promise<Credentials> {
  const { profile, policy } = rulesOf(endpoint.tenant);
  const open = (sealed: string): Promise<string> => unseal(env, endpoint.id, sealed);
  const keys = liveSecrets(endpoint.secrets).map(async ({ sealed, expiresAt, publicKey }) => {
    const secret = await open(sealed);
    const key = publicKey ? importPrivateKey(secret) : importSecret(profile.scheme, secret);
    return { key: await key, expiresAt };
  });
  // A custom header's name may have become one of Recado's own, if the tenant's prefix has changed.
  const custom = Object.entries(endpoint.headers).filter(
    ([name]) => !isOwnedHeader(name, policy.header_prefix),
  );
  try {
    return {
      keys: await Promise.all(keys),
      headers: await mapValues(Object.fromEntries(custom), open),
    };
  } catch (cause) {
    throw new Fault("secret", cause);
  }
}

/** Holds what the requests of one page have in common. */
interface RequestSettings extends Rules {
  endpoint: EndpointSnapshot;
  url: URL;
  addressRules: AddressRules;
  credentials: Credentials;
  /** Holds the encrypted form of `credentials`, which are decrypted again only when this changes. */
  sealed: string;
}

/** Checks a delivery's address and signs it. */
export class RequestPreparer {
  #settings: RequestSettings | undefined;

  constructor(
    private readonly env: Env,
    /** This is called for each request to the resolver, so that the budget can count it. */
    private readonly onFetch: () => void,
  ) {}

  /** Throws a `Fault` if the resolver doesn't answer or a secret can't be decrypted. */
  async prepare(
    endpoint: EndpointSnapshot,
    delivery: DueDelivery,
  ): Promise<PreparedRequest | BlockedAddress> {
    if (this.#settings?.endpoint !== endpoint) this.#settings = await this.#settingsOf(endpoint);
    const { url, profile, policy, credentials, addressRules } = this.#settings;
    const blocked = await checkAddress(url, addressRules);
    if (blocked) return blocked;

    const body = requestBodyOf({
      body: await unpackBody(delivery.packed),
      isBare: delivery.isBare,
    });
    const keys = liveSecrets(credentials.keys).map(({ key }) => key);
    const headers = await signedHeaders(
      { scheme: profile.scheme, prefix: policy.header_prefix, keys },
      {
        eventId: delivery.eventId,
        eventType: delivery.eventType,
        deliveryId: delivery.id,
        attempt: delivery.attemptCount + 1,
        timestamp: Math.floor(Date.now() / SECOND),
      },
      body,
    );
    headers["user-agent"] = USER_AGENT;
    Object.assign(headers, credentials.headers);
    const timeoutMs = policy.timeout_seconds * SECOND;
    const { honorsDeliveryHeader } = profile;
    return { url: url.href, headers, body, timeoutMs, honorsDeliveryHeader };
  }

  async #settingsOf(endpoint: EndpointSnapshot): Promise<RequestSettings> {
    const last = this.#settings;
    const sealed = JSON.stringify([SEALED_COLUMNS.map((name) => endpoint[name]), endpoint.tenant]);
    const rules = rulesOf(endpoint.tenant);
    return {
      ...rules,
      endpoint,
      url: new URL(endpoint.url),
      addressRules: addressRules(this.env, rules.profile, this.onFetch),
      credentials: last?.sealed === sealed ? last.credentials : await decrypt(this.env, endpoint),
      sealed,
    };
  }
}
