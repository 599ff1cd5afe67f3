import type { EndpointId } from "../contract/ids.js";
import type { WakeTarget } from "../contract/shards.js";
import { Fault } from "../lib/fault.js";
import { causeOf, log } from "../lib/log.js";
import { type Env, locationOf } from "./env.js";
import { nudgeKeeper } from "./keepers.js";
import type { DelayCause, Dispatcher, ReceiverPause } from "./objects.js";
import { planOf } from "./plan.js";
import type { Runtime } from "./runtime.js";

/** Calls a dispatcher, and once more on a new stub if Cloudflare says that a retry may work. */
export async function callDispatcher<Result>(
  env: Env,
  endpointId: EndpointId,
  call: (stub: DurableObjectStub<Dispatcher>) => Promise<Result>,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await call(env.ENDPOINTS.getByName(endpointId, locationOf(env)));
    } catch (error) {
      const { retryable, overloaded } = error as { retryable?: boolean; overloaded?: boolean };
      if (tries > 1 || !retryable || overloaded) throw new Fault("dispatcher", error);
    }
  }
}

function logLostWake(id: EndpointId, error: unknown): void {
  log("warn", "wake.lost", { endpoint_id: id, cause: causeOf(error) });
}

export interface WakeOptions {
  /** Counts the calls that this invocation may still make. */
  left?: { wakes: number };
  how?: "wake" | "refresh";
}

/**
 * Wakes dispatchers, and returns the targets that there were no calls left for. It never throws, because the
 * work is in D1, and the sweep makes up for a wake that is lost.
 */
export async function wakeDispatchers(
  env: Env,
  targets: WakeTarget[],
  options: WakeOptions = {},
): Promise<WakeTarget[]> {
  const { left = { wakes: planOf(env).wakes }, how = "wake" } = options;
  const waiting = [...new Map(targets.map((target) => [target.id, target])).values()];
  const woken = waiting.splice(0, left.wakes);
  left.wakes -= woken.length;
  const wake = ({ id, placement }: WakeTarget): Promise<void> =>
    callDispatcher(env, id, (stub) => stub[how](id, placement)).catch((error) =>
      logLostWake(id, error),
    );
  await Promise.all(woken.map(wake));
  return waiting;
}

/** Wakes a dispatcher, and returns why its deliveries are late. It never throws. */
export function wakeAndExplain(
  env: Env,
  { id, placement }: WakeTarget,
  left: { wakes: number },
): Promise<DelayCause> {
  left.wakes--;
  return callDispatcher(env, id, (stub) => stub.wakeAndExplain(id, placement)).catch((error) => {
    logLostWake(id, error);
    return "recado";
  });
}

/** Returns once the dispatcher has dropped what it read before. Throws a `Fault` if it can't. */
export function refreshDispatcher(env: Env, { id, placement }: WakeTarget): Promise<void> {
  return callDispatcher(env, id, (stub) => stub.refresh(id, placement));
}

/** Wakes as many dispatchers as a request may, and has the keepers sweep for the rest. It never throws. */
export async function wakeOrSweep({ env, left }: Runtime, targets: WakeTarget[]): Promise<void> {
  const unwoken = await wakeDispatchers(env, targets, { left });
  if (unwoken.length === 0) return;
  const shards = new Set(unwoken.map(({ placement }) => placement.shard));
  await Promise.all([...shards].map((name) => nudgeKeeper(env, name, "sweep")));
}

/** Returns when the receiver's pause ends, or 0 if there is none. */
export function pausedUntil(
  pause: ReceiverPause | null,
  endpoint: { streakEpoch: number },
): number {
  return pause?.streakEpoch === endpoint.streakEpoch ? pause.until : 0;
}
