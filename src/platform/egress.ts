import { Fault } from "../lib/fault.js";
import type { Env } from "./env.js";

/* An egress is a binding that requests leave by: a client certificate, or a Worker that relays them. */

const PREFIX = "EGRESS_";

/** A variable may have such a name too, and is no egress. */
function bindingOf(env: Env, name: string): Fetcher | undefined {
  const binding = env[`${PREFIX}${name}`];
  return typeof binding?.fetch === "function" ? binding : undefined;
}

/** Lists the names that the policy `egress` may have. */
export function egressNames(env: Env): string[] {
  const keys = Object.keys(env).filter((key) => key.startsWith(PREFIX));
  const names = keys.map((key) => key.slice(PREFIX.length));
  return names.filter((name) => bindingOf(env, name)).sort();
}

/** Throws a `Fault` if the binding has gone since the policy was saved, so that nothing leaves without it. */
export function requireEgress(env: Env, name: string): Fetcher {
  const binding = bindingOf(env, name);
  if (!binding) throw new Fault("egress", new Error(`the binding ${PREFIX}${name} is missing`));
  return binding;
}
