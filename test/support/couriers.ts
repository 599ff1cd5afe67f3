import { env } from "cloudflare:workers";
import { AsyncLocalStorage } from "node:async_hooks";
import { vi } from "vitest";
import { Courier } from "../../src/index.js";
import { setEnv } from "./env.js";

const couriers = env.COURIERS;

/**
 * Counts the requests that each object waits on, look-ups included. `around` can stand between a
 * dispatcher's call and its courier.
 */
export function watchCouriers(around = (carry) => carry()) {
  const watch = { calls: 0, expired: 0, mostByObject: {} };
  const stubOf = (name) => ({
    async carry(...args) {
      const reply = await around(() => couriers.getByName(name).carry(...args), ++watch.calls);
      if (reply === null) watch.expired++;
      return reply;
    },
  });
  setEnv({ COURIERS: { getByName: stubOf } });

  const inCourier = new AsyncLocalStorage();
  const realCarry = Courier.prototype.carry;
  vi.spyOn(Courier.prototype, "carry").mockImplementation(function (...args) {
    return inCourier.run(String(this.ctx.id), () => realCarry.apply(this, args));
  });
  const open = {};
  const mockedFetch = globalThis.fetch.getMockImplementation();
  globalThis.fetch.mockImplementation(async (...args) => {
    const object = inCourier.getStore() ?? "dispatcher";
    open[object] = (open[object] ?? 0) + 1;
    watch.mostByObject[object] = Math.max(watch.mostByObject[object] ?? 0, open[object]);
    try {
      return await mockedFetch(...args);
    } finally {
      open[object]--;
    }
  });
  return watch;
}
