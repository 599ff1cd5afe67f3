import type { Inspection } from "./contract/endpoints.js";
import type { EndpointId } from "./contract/ids.js";
import { PROFILE_NAMES, type ProfileName } from "./contract/tenants.js";

/** What can be asked of an endpoint's Durable Object. */
export interface Dispatcher extends Rpc.DurableObjectBranded {
  wake(endpointId: EndpointId): Promise<void>;
  refresh(endpointId: EndpointId): Promise<void>;
  inspect(endpointId: EndpointId): Promise<Inspection | null>;
  erase(): Promise<void>;
}

export interface Env {
  DB: D1Database;
  ENDPOINTS: DurableObjectNamespace<Dispatcher>;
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
  if (env.EMAIL_FROM && !env.EMAIL)
    errors.push("EMAIL_FROM is set, but there is no EMAIL binding.");
  return errors;
}

export function defaultProfile(env: Env): ProfileName {
  return env.DEFAULT_PROFILE || "standard";
}
