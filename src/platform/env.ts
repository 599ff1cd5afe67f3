import { say } from "../contract/messages/index.js";
import type { ErrorMessage } from "../contract/messages/message.js";
import { PROFILE_NAMES, type ProfileName } from "../contract/tenants.js";
import type { CourierCalls, Dispatcher, Keeper } from "./objects.js";

const LOCATION_HINTS = ["wnam", "enam", "sam", "weur", "eeur", "apac", "oc", "afr", "me"] as const;

export interface Env {
  /** This database is both the directory and the first shard. */
  DB: D1Database;
  [shard: `SHARD_${number}`]: D1Database | undefined;
  ENDPOINTS: DurableObjectNamespace<Dispatcher>;
  KEEPERS: DurableObjectNamespace<Keeper>;
  /** This binding is needed only by endpoints with more than six requests in flight. */
  COURIERS?: DurableObjectNamespace<CourierCalls>;
  /** A tenant whose policy has `egress` sends through one of these. See egress.ts. */
  [egress: `EGRESS_${string}`]: Fetcher | undefined;
  /** This bucket is needed only by tenants whose policy has `archive_days`. */
  ARCHIVE?: R2Bucket;
  /** This binding is needed only with `EMAIL_FROM`. */
  EMAIL?: SendEmail;
  /** Limits tests, resends, recoveries and sign-ins. Without it they are unlimited. */
  RATE_LIMITER?: RateLimit;
  /** The operator authenticates with this token. */
  ADMIN_TOKEN: string;
  /** Encrypts signing secrets and custom header values. */
  SECRETS_KEY: string;
  /** This key only decrypts, while the keepers re-encrypt with `SECRETS_KEY`. */
  SECRETS_KEY_PREVIOUS?: string;
  /** The Workers plan sets what one invocation may spend. If it is unset, Free's budgets apply. */
  PLAN?: "free" | "paid";
  /** Overrides the plan's limit on a database's size. */
  SHARD_LIMIT_MB?: string | number;
  /** Says where new Durable Objects start, to keep them beside D1. */
  LOCATION_HINT?: (typeof LOCATION_HINTS)[number];
  /** Recado's links start with this origin, or with the request's if it is unset. */
  PUBLIC_URL?: string;
  /** Merchants see the brand in the dashboard and in mail. */
  BRAND_NAME?: string;
  BRAND_COLOR?: string;
  BRAND_LOGO_URL?: string;
  /** These origins may show a merchant's pages in a frame. */
  FRAME_ANCESTORS?: string;
  /** A new tenant gets this profile. */
  DEFAULT_PROFILE?: ProfileName;
  /** Names a DNS-over-HTTPS resolver that has the JSON API. */
  DOH_URL?: string;
  /** Notices to merchants are mailed from this address. If it is unset, no mail is sent. */
  EMAIL_FROM?: string;
  /** `true` admits receivers on this machine. Use it for local runs only. */
  ALLOW_LOOPBACK?: string | boolean;
}

const MIN_SECRET_LENGTH = 32;

/** A path is refused because the dashboard's own links and cookies start at the root. */
function isOrigin(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, origin, href } = new URL(text);
  return ["https:", "http:"].includes(protocol) && href === `${origin}/`;
}

/** Returns a message for each setting that keeps Recado from working. */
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

/** Returns the base of every link that Recado makes, with no slash at its end. */
export function publicUrl(env: Env, request: Request): string {
  return new URL(env.PUBLIC_URL || request.url).origin;
}

export function defaultProfile(env: Env): ProfileName {
  return env.DEFAULT_PROFILE || "standard";
}

/** Returns the options for getting a Durable Object. The hint counts only when the object is first made. */
export function locationOf(env: Env): { locationHint?: Env["LOCATION_HINT"] } {
  return env.LOCATION_HINT ? { locationHint: env.LOCATION_HINT } : {};
}
