import type { Sign } from "../destinations/destination.js";
import { SEALED_COLUMNS } from "../features/endpoints/sealed.js";
import type { Recipe } from "../features/rendering/recipe.js";
import { isElsewhere, renderRequest, takesAuth } from "../features/rendering/render.js";
import { SECOND } from "../lib/time.js";
import { requireEgress } from "../platform/egress.js";
import type { Env } from "../platform/env.js";
import type { PreparedRequest } from "../platform/objects.js";
import { checkAddress, forChosenHost, type ResolverHooks } from "../platform/security/address.js";
import { liveSecrets, signedHeaders } from "../profiles/signing.js";
import type { Token } from "./auth/tokens.js";
import { isAtFrontOf, type Parcel } from "./batching.js";
import type { LoopState } from "./loop-state.js";
import { type Carried, ParcelRenderer, type RenderedParcel } from "./render.js";
import { decryptSettings, type RequestSettings } from "./request-settings.js";
import type { Unsent } from "./send.js";
import type { EndpointSnapshot } from "./snapshot.sql.js";

/** Writes the request, with every signature that it needs. */
async function sign(settings: RequestSettings, carried: Carried): Promise<PreparedRequest> {
  const { recipe, signForAws } = settings;
  const { profile, policy, destination } = recipe;
  const keys = liveSecrets(settings.keys).map(({ key }) => key);
  const signer = { scheme: profile.scheme, prefix: policy.header_prefix, keys };
  const signBody: Sign = (message, body) =>
    signedHeaders(signer, { ...message, timestamp: Math.floor(Date.now() / SECOND) }, body);
  const rendered = await renderRequest(recipe, carried, signBody);
  const request = {
    method: rendered.method,
    url: rendered.url.href,
    headers: Object.assign(rendered.headers, rendered.customHeaders),
    body: rendered.body,
    timeoutMs: policy.timeout_seconds * SECOND,
    egress: policy.egress,
    readsWholeAnswer: destination.readsWholeAnswer,
  };
  if (signForAws) Object.assign(request.headers, await signForAws(request));
  return request;
}

export interface PreparedParcel {
  recipe: Recipe;
  rendered: RenderedParcel;
  /** This is null if no delivery is left to send. */
  request: PreparedRequest | Unsent | null;
  /** The request goes with this token. */
  token?: Token;
}

/** A request that was signed longer ago than this is signed again, so that its timestamp is fresh. */
const SIGNATURE_LASTS = SECOND;

interface Signed {
  rendered: RenderedParcel;
  request: PreparedRequest | null;
}

interface SignedAhead {
  endpoint: EndpointSnapshot;
  parcel: Parcel;
  at: number;
  /** This gives null if signing failed. `prepare` then tries it, and throws. */
  prepared: Promise<Signed | null>;
}

const isFresh = ({ at }: SignedAhead): boolean => Date.now() - at <= SIGNATURE_LASTS;

/** Renders a request, checks its address, and signs and authorizes it. */
export class RequestPreparer {
  readonly #renderer: ParcelRenderer;
  /** `source` holds what the settings were made from. They are decrypted again only when that changes. */
  #latest: { endpoint: EndpointSnapshot; source: string; settings: RequestSettings } | undefined;
  #ahead: SignedAhead | undefined;

  constructor(
    private readonly env: Env,
    private readonly state: LoopState,
    private readonly resolverHooks: ResolverHooks,
  ) {
    this.#renderer = new ParcelRenderer(state.saved);
  }

  /**
   * Returns null if it has stopped because the page is stale. Throws a `Fault` if the resolver doesn't answer,
   * a secret can't be decrypted or the egress is missing.
   */
  async prepare(endpoint: EndpointSnapshot, parcel: Parcel): Promise<PreparedParcel | null> {
    const settings = await this.#settingsOf(endpoint);
    const { recipe, tokens } = settings;
    if (recipe.policy.egress) requireEgress(this.env, recipe.policy.egress);
    const ahead = this.#signedAhead(endpoint, parcel);
    this.#ahead = undefined;
    const signed = await ahead?.prepared;
    const rendered = signed?.rendered ?? (await this.#renderer.render(endpoint, recipe, parcel));
    const { carried } = rendered;
    if (!carried) return { recipe, rendered, request: null };

    const { routing } = carried;
    const { addressRules } = settings;
    const rules = isElsewhere(recipe, routing) ? forChosenHost(addressRules) : addressRules;
    const blocked = await checkAddress(routing?.url ?? recipe.url, rules);
    if (blocked) return { recipe, rendered, request: blocked };
    const [{ dueAt }] = carried.deliveries;
    const token = tokens && takesAuth(recipe, routing) ? await tokens.get(dueAt) : undefined;
    if (token === null) return null;
    if (token && "error" in token) return { recipe, rendered, request: token };

    const request = (ahead && isFresh(ahead) && signed?.request) || (await sign(settings, carried));
    if (token) request.headers.authorization = `Bearer ${token.text}`;
    return { recipe, rendered, request, token };
  }

  /** Signs the next request while every slot is taken. Its address and its token wait until it is due to leave. */
  signAhead(endpoint: EndpointSnapshot | null, parcel: Parcel | null): void {
    // A script would often run in vain, and ahead of a rest that it calls for.
    if (!endpoint || !parcel || endpoint.transformation?.enabled) return;
    if (this.#signedAhead(endpoint, parcel)) return;
    const prepare = async (): Promise<Signed> => {
      const settings = await this.#settingsOf(endpoint);
      const rendered = await this.#renderer.render(endpoint, settings.recipe, parcel);
      return { rendered, request: rendered.carried && (await sign(settings, rendered.carried)) };
    };
    // The wait lets the request that has just started leave first.
    const prepared = scheduler
      .wait(0)
      .then(prepare)
      .catch(() => null);
    this.#ahead = { endpoint, parcel, at: Date.now(), prepared };
  }

  #signedAhead(endpoint: EndpointSnapshot, parcel: Parcel): SignedAhead | null {
    const ahead = this.#ahead;
    if (ahead?.endpoint !== endpoint || !isFresh(ahead)) return null;
    const isSame = ahead.parcel.deliveries.length === parcel.deliveries.length;
    return isSame && isAtFrontOf(parcel, ahead.parcel.deliveries) ? ahead : null;
  }

  async #settingsOf(endpoint: EndpointSnapshot): Promise<RequestSettings> {
    const latest = this.#latest;
    if (latest?.endpoint === endpoint) return latest.settings;
    const { url, options, batch, tenant } = endpoint;
    const sealed = SEALED_COLUMNS.map((name) => endpoint[name]);
    const source = JSON.stringify([sealed, url, options, batch, tenant]);
    const settings =
      latest?.source === source
        ? latest.settings
        : await decryptSettings(this.env, endpoint, this.state, this.resolverHooks);
    this.#latest = { endpoint, source, settings };
    return settings;
  }
}
