import type { Inspection, LastAttempt } from "../contract/endpoints.js";
import type { DeliveryId, EndpointId } from "../contract/ids.js";
import type { Placement } from "../contract/shards.js";

/* These are the calls that the two Durable Objects take, for the code below them. */

/** Holds what a dispatcher knows of its sending, and D1 doesn't. */
export interface DispatcherActivity {
  /** These deliveries' requests have left, and their outcomes have yet to reach D1. */
  inFlight: DeliveryId[];
  /** Holds the last pause that the receiver asked for. */
  pause: ReceiverPause | null;
}

/** These are the calls that an endpoint's Durable Object takes. */
export interface Dispatcher extends Rpc.DurableObjectBranded {
  wake(endpointId: EndpointId, placement: Placement): Promise<void>;
  refresh(endpointId: EndpointId, placement: Placement): Promise<void>;
  inspect(
    endpointId: EndpointId,
    placement: Placement,
    countUpTo?: number,
  ): Promise<Inspection | null>;
  lastAttempt(): Promise<LastAttempt | null>;
  activity(): Promise<DispatcherActivity>;
  erase(): Promise<void>;
}

/** A keeper can be asked to do these tasks ahead of its next round. */
export type TaskName = "sweep" | "jobs" | "resume";

/** These are the calls that a shard's Durable Object takes. */
export interface Keeper extends Rpc.DurableObjectBranded {
  start(shardName: string, only?: TaskName): Promise<void>;
}

/** A receiver has asked for a pause. A new streak epoch ends it, as after enabling or a new URL. */
export interface ReceiverPause {
  until: number;
  streakEpoch: number;
}
