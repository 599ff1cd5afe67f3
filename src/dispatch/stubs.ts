import type { EndpointId } from "../contract/ids.js";
import type { Dispatcher, Env } from "../env.js";
import { Fault } from "../lib/fault.js";
import { causeOf, log } from "../lib/log.js";
import { planOf } from "../plan.js";

/** Calls a dispatcher, and once more on a new stub if Cloudflare says that a retry may work. */
export async function callDispatcher<Result>(
  env: Env,
  endpointId: EndpointId,
  call: (stub: DurableObjectStub<Dispatcher>) => Promise<Result>,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await call(env.ENDPOINTS.getByName(endpointId));
    } catch (error) {
      const { retryable, overloaded } = error as { retryable?: boolean; overloaded?: boolean };
      if (tries > 1 || !retryable || overloaded) throw new Fault("dispatcher", error);
    }
  }
}

/** Never throws: the work is in D1, and the sweep makes up for a wake that is lost. */
export async function wakeDispatchers(
  env: Env,
  endpointIds: Iterable<EndpointId>,
  how: "wake" | "refresh" = "wake",
): Promise<void> {
  const wake = (id: EndpointId): Promise<void> =>
    callDispatcher(env, id, (stub) => stub[how](id)).catch((error) =>
      log("warn", "wake.lost", { endpoint_id: id, cause: causeOf(error) }),
    );
  await Promise.all([...new Set(endpointIds)].slice(0, planOf(env).wakes).map(wake));
}

/** Returns once the dispatcher has dropped what it read before. Throws a `Fault` if it can't. */
export function refreshDispatcher(env: Env, endpointId: EndpointId): Promise<void> {
  return callDispatcher(env, endpointId, (stub) => stub.refresh(endpointId));
}
