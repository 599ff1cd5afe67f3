import type { Inspection, LastAttempt } from "../contract/endpoints.js";
import type { DeliveryId, EndpointId } from "../contract/ids.js";
import { say } from "../contract/messages/index.js";
import type { ErrorMessage } from "../contract/messages/message.js";
import type { Placement } from "../contract/shards.js";
import { PROFILE_NAMES, type ProfileName } from "../contract/tenants.js";

/** What a dispatcher knows of its sending, and D1 doesn't. */
export interface DispatcherActivity {
  /** The deliveries whose requests have left, and whose outcomes have yet to reach D1. */
  inFlight: DeliveryId[];
  /** The last pause that the receiver asked for. */
  pause: ReceiverPause | null;
}

/** What can be asked of an endpoint's Durable Object. */
export interface Dispatcher extends Rpc.DurableObjectBranded {
  wake(endpointId: EndpointId, placement?: Placement): Promise<void>;
  refresh(endpointId: EndpointId, placement?: Placement): Promise<void>;
  inspect(
    endpointId: EndpointId,
    placement?: Placement,
    countUpTo?: number,
  ): Promise<Inspection | null>;
  lastAttempt(): Promise<LastAttempt | null>;
  activity(): Promise<DispatcherActivity>;
  erase(): Promise<void>;
}

/** The tasks that a keeper can be asked to do ahead of its next round. */
export type TaskName = "sweep" | "jobs" | "resume";

/** What can be asked of a shard's Durable Object. */
export interface Keeper extends Rpc.DurableObjectBranded {
  start(shardName: string, only?: TaskName): Promise<void>;
}

const LOCATION_HINTS = ["wnam", "enam", "sam", "weur", "eeur", "apac", "oc", "afr", "me"] as const;

export interface Env {
  /** The directory, and the first shard. */
  DB: D1Database;
  [shard: `SHARD_${number}`]: D1Database | undefined;
  ENDPOINTS: DurableObjectNamespace<Dispatcher>;
  KEEPERS: DurableObjectNamespace<Keeper>;
  /** Needed only with `EMAIL_FROM`. */
  EMAIL?: SendEmail;
  /** Limits tests, resends, recoveries and sign-ins. Without it they are unlimited. */
  RATE_LIMITER?: RateLimit;
  /** The operator's credential. */
  ADMIN_TOKEN: string;
  /** Encrypts signing secrets and custom header values. */
  SECRETS_KEY: string;
  /** Only decrypts, while cron re-encrypts with `SECRETS_KEY`. */
  SECRETS_KEY_PREVIOUS?: string;
  /** The Workers plan, which sets what one invocation may spend. Unset means Free's budgets. */
  PLAN?: "free" | "paid";
  /** Overrides the plan's limit on a database's size. */
  SHARD_LIMIT_MB?: string | number;
  /** Where new Durable Objects start, to keep them beside D1. */
  LOCATION_HINT?: (typeof LOCATION_HINTS)[number];
  /** The origin of the links that Recado makes. Unset means the request's. */
  PUBLIC_URL?: string;
  /** What merchants see in the dashboard and in mail. */
  BRAND_NAME?: string;
  BRAND_COLOR?: string;
  BRAND_LOGO_URL?: string;
  /** The origins that may show a merchant's pages in a frame. */
  FRAME_ANCESTORS?: string;
  /** The profile of a new tenant. */
  DEFAULT_PROFILE?: ProfileName;
  /** A DNS-over-HTTPS resolver with the JSON API. */
  DOH_URL?: string;
  /** The sender of notices to merchants. Unset means no mail. */
  EMAIL_FROM?: string;
  /** `true` admits receivers on this machine. For local runs only. */
  ALLOW_LOOPBACK?: string | boolean;
}

const MIN_SECRET_LENGTH = 32;

/** A path is refused because the dashboard's own links and cookies start at the root. */
function isOrigin(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, origin, href } = new URL(text);
  return ["https:", "http:"].includes(protocol) && href === `${origin}/`;
}

/** A sentence for each setting that keeps Recado from working. */
export function configurationErrors(env: Env): ErrorMessage[] {
  const errors: ErrorMessage[] = (["ADMIN_TOKEN", "SECRETS_KEY"] as const)
    .filter((name) => (env[name] ?? "").length < MIN_SECRET_LENGTH)
    .map((name) => say.secretMissing(name, MIN_SECRET_LENGTH));
  for (const name of ["DB", "ENDPOINTS", "KEEPERS"] as const) {
    if (!env[name]) errors.push(say.bindingMissing(name));
  }
  if (!PROFILE_NAMES.includes(defaultProfile(env))) {
    errors.push(say.settingNotListed("DEFAULT_PROFILE", PROFILE_NAMES));
  }
  if (env.PLAN && !["free", "paid"].includes(env.PLAN)) errors.push(say.badPlan);
  if (env.SHARD_LIMIT_MB && !(Number(env.SHARD_LIMIT_MB) > 0)) errors.push(say.badShardLimit);
  if (env.LOCATION_HINT && !LOCATION_HINTS.includes(env.LOCATION_HINT)) {
    errors.push(say.settingNotListed("LOCATION_HINT", LOCATION_HINTS));
  }
  if (env.PUBLIC_URL && !isOrigin(env.PUBLIC_URL)) errors.push(say.badPublicUrl);
  if (env.EMAIL_FROM && !env.EMAIL) errors.push(say.emailBindingMissing);
  return errors;
}

/** The base of every link that Recado makes, with no slash at its end. */
export function publicUrl(env: Env, request: Request): string {
  return new URL(env.PUBLIC_URL || request.url).origin;
}

export function defaultProfile(env: Env): ProfileName {
  return env.DEFAULT_PROFILE || "standard";
}

/** The options for getting a Durable Object. The hint counts only when the object is first made. */
export function locationOf(env: Env): { locationHint?: Env["LOCATION_HINT"] } {
  return env.LOCATION_HINT ? { locationHint: env.LOCATION_HINT } : {};
}

/** A receiver's request to be left alone. It ends with its streak, as on enabling or a new URL. */
export interface ReceiverPause {
  until: number;
  streakEpoch: number;
}
