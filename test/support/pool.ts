import { DurableObject } from "cloudflare:workers";
import * as entry from "../../src/index.js";

/**
 * Whenever the pool makes a Durable Object, it wraps the prototype of the object's class in one more
 * Proxy, which does what the first one does. After some hundreds of objects, a call to any of them
 * takes longer in those layers than in Recado. This keeps the first layer and leaves out the rest.
 */
export function wrapPrototypesOnce() {
  const wrapped = new WeakSet();
  globalThis.Proxy = new Proxy(Proxy, {
    construct(RealProxy, [target, handler]) {
      if (wrapped.has(target)) return target;
      const proxy = new RealProxy(target, handler);
      if (Object.getPrototypeOf(target) === DurableObject.prototype) wrapped.add(proxy);
      return proxy;
    },
  });
}

/**
 * For every call to a Durable Object the pool imports the Worker's entry again, which takes a round
 * trip to Vitest's own process just to resolve the path. This answers with the module at hand.
 */
export function importEntryOnce() {
  const { moduleRunner } = globalThis.__vitest_mocker__;
  const realImport = moduleRunner.import.bind(moduleRunner);
  moduleRunner.import = async (path) => (path.endsWith("/src/index.ts") ? entry : realImport(path));
}
