// The real bundle, with a count of all that it asks of D1 and R2.
import recado, * as objects from "./index.js";

const R2_OPERATIONS = ["get", "put", "head", "list", "delete"];

/** Locally the Worker and its Durable Objects share an isolate, and so share these counts. */
let counts = noCounts();
const bindings = new Map();

function noCounts() {
  const operations = R2_OPERATIONS.map((name) => [`r2_${name}`, 0]);
  return { queries: 0, rows_written: 0, rows_read: 0, ...Object.fromEntries(operations) };
}

const countedDatabase = (d1) => ({
  prepare: (sql) => d1.prepare(sql),
  // Recado sends every query this way.
  async batch(statements) {
    const results = await d1.batch(statements);
    counts.queries++;
    for (const { meta } of results) {
      counts.rows_written += meta.rows_written;
      counts.rows_read += meta.rows_read;
    }
    return results;
  },
});

const countedBucket = (bucket) =>
  Object.fromEntries(
    R2_OPERATIONS.map((name) => [
      name,
      (...args) => {
        counts[`r2_${name}`]++;
        return bucket[name](...args);
      },
    ]),
  );

function counted(env) {
  if (bindings.size === 0) {
    bindings.set("ARCHIVE", countedBucket(env.ARCHIVE));
    for (const name of Object.keys(env).filter((name) => /^(DB|SHARD_\d+)$/.test(name)))
      bindings.set(name, countedDatabase(env[name]));
  }
  return { ...env, ...Object.fromEntries(bindings) };
}

const onCounted = (Base) =>
  class extends Base {
    constructor(ctx, env) {
      super(ctx, counted(env));
    }
  };

export const EndpointDispatcher = onCounted(objects.EndpointDispatcher);
export const ShardKeeper = onCounted(objects.ShardKeeper);

export default {
  scheduled: (controller, env, ctx) => recado.scheduled(controller, counted(env), ctx),
  fetch(request, env, ctx) {
    if (!request.url.endsWith("/counts")) return recado.fetch(request, counted(env), ctx);
    const response = Response.json(counts);
    counts = noCounts();
    return response;
  },
};
