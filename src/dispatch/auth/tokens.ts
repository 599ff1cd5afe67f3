import type { OAuthClient } from "../../contract/auth.js";
import type { Policy } from "../../contract/tenants.js";
import { requestedWaits } from "../../destinations/waits.js";
import { MINUTE, SECOND } from "../../lib/time.js";
import type { Env } from "../../platform/env.js";
import { type AddressRules, checkAddress } from "../../platform/security/address.js";
import { seal, unseal } from "../../platform/security/vault.js";
import { Sender, type Unsent } from "../send.js";
import type { EndpointSnapshot } from "../snapshot.sql.js";
import type { DispatcherState } from "../state.js";
import { readGrant, tokenRequest } from "./client-credentials.js";

export interface Token {
  text: string;
  /** The dispatcher's state holds it in this form. */
  sealed: string;
}

export interface TokenSettings {
  /** Its secret is in the clear. */
  client: OAuthClient;
  policy: Policy;
  addressRules: AddressRules;
}

/** A token is replaced this long before it expires, or a quarter of its lifetime if that is less. */
const RENEWAL_MARGIN = MINUTE;

/** Gets tokens under one endpoint's settings. The loop prepares one request at a time, so they share a fetch. */
export class Tokens {
  /** A token is sealed under this, so that it opens only for the client and the receiver that it was got for. */
  readonly #owner: string;
  #opened: Token | undefined;
  /** The rest of a page fails in the same way, so that a backlog doesn't hammer the token server. */
  #failed: { page: EndpointSnapshot; failure: Unsent } | undefined;

  constructor(
    private readonly env: Env,
    private readonly saved: DispatcherState,
    { id, url, auth }: EndpointSnapshot,
    private readonly settings: TokenSettings,
  ) {
    this.#owner = JSON.stringify([id, new URL(url).origin, auth, settings.policy.egress]);
  }

  /** `page` is the snapshot that came with the deliveries. Throws a `Fault` if the resolver doesn't answer. */
  async get(page: EndpointSnapshot): Promise<Token | Unsent> {
    if (this.#failed?.page === page) return this.#failed.failure;
    const result = (await this.#stored()) ?? (await this.#fetch());
    if ("error" in result) this.#failed = { page, failure: result };
    else this.#opened = result;
    return result;
  }

  async #stored(): Promise<Token | null> {
    const { token } = this.saved;
    if (!token || Date.now() >= token.renewAt) return null;
    const { sealed } = token;
    if (this.#opened?.sealed === sealed) return this.#opened;
    const text = await unseal(this.env, this.#owner, sealed).catch(() => null);
    return text === null ? null : { text, sealed };
  }

  async #fetch(): Promise<Token | Unsent> {
    const { client, policy, addressRules } = this.settings;
    const blocked = await checkAddress(new URL(client.token_url), addressRules);
    if (blocked) return { error: "auth", reason: `token_url: ${blocked.reason}` };

    // A request for a token spends the same budget as one to the resolver.
    addressRules.resolver.onFetch?.();
    const askedAt = Date.now();
    const sender = new Sender(this.env);
    const sending = { timeoutMs: policy.timeout_seconds * SECOND, egress: policy.egress };
    const reply = await sender
      .send({ ...tokenRequest(client), ...sending, readsWholeAnswer: true })
      .finally(() => sender.clearIdleTimers());
    const grant = readGrant(reply, client);
    if ("reason" in grant)
      return { error: "auth", reason: grant.reason, waits: requestedWaits(reply, Date.now()) };

    const { token: text, lifetimeMs } = grant;
    const sealed = await seal(this.env, this.#owner, text);
    const renewAt = askedAt + lifetimeMs - Math.min(RENEWAL_MARGIN, lifetimeMs / 4);
    this.saved.token = { sealed, renewAt };
    return { text, sealed };
  }
}
