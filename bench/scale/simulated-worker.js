// The real bundle, on databases that each take one query at a time, as D1's do in production.
import recado, * as objects from "./index.js";

/** Queries are free until costs are posted to /simulation, so that setting up is quick. */
let costs = { query_ms: 0, row_written_ms: 0, row_read_ms: 0 };
/** Locally the Worker and its Durable Objects share an isolate, and so share these queues. */
const databases = new Map();

class SimulatedDatabase {
  #freeAt = 0;
  #workMs = 0;

  constructor(d1) {
    this.d1 = d1;
  }

  /** All the time that it has worked, less what is still queued. */
  get busyMs() {
    return this.#workMs - Math.max(0, this.#freeAt - Date.now());
  }

  prepare(sql) {
    return this.d1.prepare(sql);
  }

  /** Recado sends every query this way. It runs at once, to learn its rows, and its answer queues. */
  async batch(statements) {
    const results = await this.d1.batch(statements);
    const cost = results.reduce(
      (sum, { meta }) =>
        sum + meta.rows_written * costs.row_written_ms + meta.rows_read * costs.row_read_ms,
      costs.query_ms,
    );
    this.#workMs += cost;
    this.#freeAt = Math.max(this.#freeAt, Date.now()) + cost;
    await scheduler.wait(this.#freeAt - Date.now());
    return results;
  }
}

function simulated(env) {
  for (const name of Object.keys(env)) {
    if (/^(DB|SHARD_\d+)$/.test(name) && !databases.has(name))
      databases.set(name, new SimulatedDatabase(env[name]));
  }
  return { ...env, ...Object.fromEntries(databases) };
}

const onSimulated = (Base) =>
  class extends Base {
    constructor(ctx, env) {
      super(ctx, simulated(env));
    }
  };

export const EndpointDispatcher = onSimulated(objects.EndpointDispatcher);
export const ShardKeeper = onSimulated(objects.ShardKeeper);

export default {
  async fetch(request, env, ctx) {
    if (!request.url.endsWith("/simulation")) return recado.fetch(request, simulated(env), ctx);
    if (request.method === "POST") costs = await request.json();
    return Response.json(Object.fromEntries([...databases].map(([name, db]) => [name, db.busyMs])));
  },
};
