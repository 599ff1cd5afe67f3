import type { OAuthClient } from "../../contract/auth.js";
import type { Policy } from "../../contract/tenants.js";
import { requestedWaits } from "../../destinations/waits.js";
import { formsOf } from "../../features/rendering/secrets.js";
import { MINUTE, SECOND } from "../../lib/time.js";
import type { Env } from "../../platform/env.js";
import { type AddressRules, checkAddress } from "../../platform/security/address.js";
import { seal, unseal } from "../../platform/security/vault.js";
import type { LoopState } from "../loop-state.js";
import { Sender, type Unsent } from "../send.js";
import type { EndpointSnapshot } from "../snapshot.sql.js";
import { readGrant, tokenRequest } from "./client-credentials.js";

export interface Token {
  text: string;
  /** The dispatcher's state holds it in this form. */
  sealed: string;
  /** A reply that quotes it would have it in one of these forms. */
  secrets: string[];
}

const tokenOf = (text: string, sealed: string): Token => ({
  text,
  sealed,
  secrets: formsOf([text]),
});

export interface TokenSettings {
  /** Its secret is in the clear. */
  client: OAuthClient;
  policy: Policy;
  addressRules: AddressRules;
}

/** A token is replaced this long before it expires, or a quarter of its lifetime if that is less. */
const RENEWAL_MARGIN = MINUTE;
/** For this long after a failure, a backlog asks for no further token. No profile retries this soon. */
export const FAILURE_STANDS = 3 * SECOND;

/** Gets tokens under one endpoint's settings. The loop prepares one request at a time, so they share a fetch. */
export class Tokens {
  /** A token is sealed under this, so that it opens only for the client and the receiver that it was got for. */
  readonly #owner: string;
  #opened: Token | undefined;
  #failed: { at: number; failure: Unsent } | undefined;

  constructor(
    private readonly env: Env,
    private readonly state: Pick<LoopState, "saved" | "freshness">,
    { id, url, auth }: EndpointSnapshot,
    private readonly settings: TokenSettings,
  ) {
    this.#owner = JSON.stringify([id, new URL(url).origin, auth, settings.policy.egress]);
  }

  /**
   * Returns a token for a delivery that fell due at `dueAt`, or why there is none. Returns null if the settings
   * may have changed meanwhile. Throws a `Fault` if the resolver doesn't answer.
   */
  async get(dueAt: number): Promise<Token | Unsent | null> {
    const failed = this.#failed;
    // What was waiting for a token shares its failure, or each delivery would wait out a timeout of its own.
    if (failed && dueAt < failed.at && Date.now() < failed.at + FAILURE_STANDS)
      return failed.failure;
    const result = (await this.#stored()) ?? (await this.#fetch());
    if (result && "error" in result) this.#failed = { at: Date.now(), failure: result };
    else if (result) [this.#opened, this.#failed] = [result, undefined];
    return result;
  }

  async #stored(): Promise<Token | null> {
    const { token } = this.state.saved;
    if (!token || Date.now() >= token.renewAt) return null;
    const { sealed } = token;
    if (this.#opened?.sealed === sealed) return this.#opened;
    const text = await unseal(this.env, this.#owner, sealed).catch(() => null);
    return text === null ? null : tokenOf(text, sealed);
  }

  async #fetch(): Promise<Token | Unsent | null> {
    const { client, policy, addressRules } = this.settings;
    const blocked = await checkAddress(new URL(client.token_url), addressRules);
    if (blocked) return { error: "auth", reason: `token_url: ${blocked.reason}` };

    // As for any request, nothing may be awaited between this check and the start.
    if (this.state.freshness.isStale) return null;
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
    this.state.saved.token = { sealed, renewAt };
    return tokenOf(text, sealed);
  }
}
