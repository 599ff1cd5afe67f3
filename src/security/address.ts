import type { Env } from "../env.js";
import type { Profile } from "../profiles/profile.js";
import { type Resolver, resolve } from "./dns.js";
import { isPublicAddress } from "./ip.js";

export interface Refusal {
  error: "blocked_address" | "dns";
  reason: string;
}

export interface AddressRules {
  port443Only: boolean;
  allowLoopback: boolean;
  resolver: Resolver;
}

export function addressRules(env: Env, profile: Profile, onFetch?: () => void): AddressRules {
  return {
    port443Only: profile.port443Only,
    allowLoopback: String(env.ALLOW_LOOPBACK) === "true",
    resolver: { url: env.DOH_URL, onFetch },
  };
}

const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"];
const LOCAL_NAME = /(^|\.)(localhost|local|internal|home\.arpa)$/;
const PUBLIC_NAME = /^(?=.{1,253}$)([a-z0-9_-]{1,63}\.)+[a-z0-9-]{1,63}$/;
/** The URL parser has already rewritten every spelling of an address to one of these two. */
const IP_LITERAL = /^\[|^[\d.]+$/;

function faultInSpelling(url: URL, host: string, rules: AddressRules): string | null {
  if (url.protocol !== "https:") return "must start with https://";
  if (IP_LITERAL.test(host)) return "must name a host, not an IP address";
  if (LOCAL_NAME.test(host) || !PUBLIC_NAME.test(host)) return "must name a public host";
  if (rules.port443Only && url.port !== "") return "must use port 443";
  return null;
}

/** Why nothing may be sent to `url`, or null. Throws a `Fault` if the resolver doesn't answer. */
export async function checkAddress(url: URL, rules: AddressRules): Promise<Refusal | null> {
  if (url.username || url.password) {
    return { error: "blocked_address", reason: "must not hold credentials; send them as a header" };
  }
  const isHttp = url.protocol === "http:" || url.protocol === "https:";
  if (rules.allowLoopback && isHttp && LOOPBACK_HOSTS.includes(url.hostname)) return null;

  const host = url.hostname.replace(/\.$/, "");
  const reason = faultInSpelling(url, host, rules);
  if (reason) return { error: "blocked_address", reason };

  const addresses = await resolve(rules.resolver, host);
  if (addresses.length === 0) {
    return { error: "dns", reason: `${host} does not resolve; check its DNS records` };
  }
  if (!addresses.every(isPublicAddress)) {
    return {
      error: "blocked_address",
      reason: `${host} resolves to an address that is not public`,
    };
  }
  return null;
}
