import { Problem } from "./contract/problem.js";
import { PROFILE_NAMES, type ProfileName } from "./contract/tenants.js";
import type { EndpointDispatcher } from "./dispatch/dispatcher.js";

export interface Env {
  DB: D1Database;
  ENDPOINTS: DurableObjectNamespace<EndpointDispatcher>;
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

export function assertConfigured(env: Env): void {
  const faults = (["ADMIN_TOKEN", "SECRETS_KEY"] as const)
    .filter((name) => (env[name] ?? "").length < MIN_SECRET_LENGTH)
    .map(
      (name) =>
        `${name} is missing or shorter than ${MIN_SECRET_LENGTH} characters: run "wrangler secret put ${name}".`,
    );
  if (!PROFILE_NAMES.includes(defaultProfile(env))) {
    faults.push(`DEFAULT_PROFILE must be one of ${PROFILE_NAMES.join(", ")}.`);
  }
  if (env.EMAIL_FROM && !env.EMAIL)
    faults.push("EMAIL_FROM is set, but there is no EMAIL binding.");
  if (faults.length > 0) throw new Problem("not_configured", faults.join(" "));
}

export function defaultProfile(env: Env): ProfileName {
  return env.DEFAULT_PROFILE || "standard";
}
