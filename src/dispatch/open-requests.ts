import type { DeliveryId } from "../contract/ids.js";
import type { Parcel } from "./batching.js";

/** A request is made by the dispatcher itself, or by the courier with this number. */
export type Route = "direct" | number;

/** Tracks one endpoint's requests that have started and not ended. */
export class OpenRequests {
  readonly #routes = new Map<Parcel, Route>();
  readonly #countByRoute = new Map<Route, number>();
  /** Maps each delivery in an open request to its event seq. */
  readonly deliveries = new Map<DeliveryId, number>();
  #bytes = 0;

  get count(): number {
    return this.#routes.size;
  }

  get bytes(): number {
    return this.#bytes;
  }

  countOn(route: Route): number {
    return this.#countByRoute.get(route) ?? 0;
  }

  add(parcel: Parcel, route: Route): void {
    this.#routes.set(parcel, route);
    this.#countByRoute.set(route, this.countOn(route) + 1);
    this.#bytes += parcel.bytes;
    for (const { id, eventSeq } of parcel.deliveries) this.deliveries.set(id, eventSeq);
  }

  remove(parcel: Parcel): void {
    const route = this.#routes.get(parcel) as Route;
    this.#routes.delete(parcel);
    this.#countByRoute.set(route, this.countOn(route) - 1);
    this.#bytes -= parcel.bytes;
    for (const { id } of parcel.deliveries) this.deliveries.delete(id);
  }
}
