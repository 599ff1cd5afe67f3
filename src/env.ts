import type { Inspection } from "./contract/endpoints.js";
import type { EndpointId } from "./contract/ids.js";
import type { Home } from "./contract/shards.js";
import { PROFILE_NAMES, type ProfileName } from "./contract/tenants.js";

/** What can be asked of an endpoint's Durable Object. */
export interface Dispatcher extends Rpc.DurableObjectBranded {
  wake(endpointId: EndpointId, home?: Home): Promise<void>;
  refresh(endpointId: EndpointId, home?: Home): Promise<void>;
  inspect(endpointId: EndpointId, home?: Home): Promise<Inspection | null>;
  erase(): Promise<void>;
}

/** The tasks that a keeper can be asked to do ahead of its next round. */
export type TaskName = "sweep" | "jobs";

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
  /** Without it cron does the upkeep itself, and no tenant can be moved. */
  KEEPERS?: DurableObjectNamespace<Keeper>;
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

/** A sentence for each setting that keeps Recado from working. */
export function configurationErrors(env: Env): string[] {
  const errors = (["ADMIN_TOKEN", "SECRETS_KEY"] as const)
    .filter((name) => (env[name] ?? "").length < MIN_SECRET_LENGTH)
    .map(
      (name) =>
        `${name} is missing or shorter than ${MIN_SECRET_LENGTH} characters: run "wrangler secret put ${name}".`,
    );
  if (!PROFILE_NAMES.includes(defaultProfile(env))) {
    errors.push(`DEFAULT_PROFILE must be one of ${PROFILE_NAMES.join(", ")}.`);
  }
  if (env.PLAN && !["free", "paid"].includes(env.PLAN)) errors.push("PLAN must be free or paid.");
  if (env.SHARD_LIMIT_MB && !(Number(env.SHARD_LIMIT_MB) > 0)) {
    errors.push("SHARD_LIMIT_MB must be a number of megabytes, above 0.");
  }
  if (env.LOCATION_HINT && !LOCATION_HINTS.includes(env.LOCATION_HINT)) {
    errors.push(`LOCATION_HINT must be one of ${LOCATION_HINTS.join(", ")}.`);
  }
  if (env.EMAIL_FROM && !env.EMAIL)
    errors.push("EMAIL_FROM is set, but there is no EMAIL binding.");
  return errors;
}

export function defaultProfile(env: Env): ProfileName {
  return env.DEFAULT_PROFILE || "standard";
}

/** The options for getting a Durable Object. The hint counts only when the object is first made. */
export function placementOf(env: Env): { locationHint?: Env["LOCATION_HINT"] } {
  return env.LOCATION_HINT ? { locationHint: env.LOCATION_HINT } : {};
}
