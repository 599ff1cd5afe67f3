// Measures what optional features cost, against the same workload without them.
import { Recado } from "../dist/client/index.js";
import { atLeast, percentile } from "./figures.mjs";
import { EVENT, publisher } from "./publisher.mjs";
import { scratchFolder } from "./scratch.mjs";
import * as recado from "./senders/recado.mjs";
import { PRIVATE_KEY, startSink } from "./sink.mjs";
import { throughput, WORKLOADS } from "./speed.mjs";

const ROUNDS = 5;

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const SCHEMA = object({
  order: object({
    id: { type: "string", pattern: "^ord_[0-9]+$" },
    number: { type: "integer", minimum: 1 },
    status: { enum: ["open", "paid", "refunded"] },
    customer: object({ name: { type: "string", maxLength: 200 } }),
  }),
  items: {
    type: "array",
    items: object({
      sku: { type: "string" },
      cents: { type: "integer" },
      description: { type: "string" },
    }),
  },
});
/** Every event passes it, so that as many deliveries are made as without it. */
const FILTER = { "order.status": "paid", "order.number": { $gte: 1000 } };

const withEndpoints =
  (fields) =>
  async ({ url, secrets }, urls) =>
    publisher(url, (await recado.addTenant(url, secrets, urls, {}, fields)).key);

/** Each variant's workload, and how its tenant is set up. */
const VARIANTS = {
  fanout: [WORKLOADS.fanout, withEndpoints({})],
  fanout_checked: [
    WORKLOADS.fanout,
    async (worker, urls) => {
      const admin = new Recado({ url: worker.url, key: worker.secrets.ADMIN_TOKEN });
      await admin.eventTypes.put(EVENT.type, { description: "", schema: SCHEMA, enforce: true });
      return withEndpoints({ filter: FILTER })(worker, urls);
    },
  ],
  fanout_ed25519: [WORKLOADS.fanout, withEndpoints({ secret: PRIVATE_KEY })],
};

const sink = await startSink();
const rounds = [];
while (rounds.length < ROUNDS) {
  const round = {};
  for (const [name, [workload, setUp]] of Object.entries(VARIANTS)) {
    const worker = await recado.start(scratchFolder());
    const sender = { tenant: (urls) => setUp(worker, urls) };
    round[name] = Math.round(await throughput(sink, sender, workload).finally(worker.stop));
  }
  console.error(`Round ${rounds.push(round)} of ${ROUNDS}: ${JSON.stringify(round)}`);
}
sink.stop();

const median = (name) =>
  percentile(
    rounds.map((round) => round[name]),
    0.5,
  );
const share = (name, plain) => +(median(name) / median(plain)).toFixed(2);
console.log("\nDeliveries per second");
console.table(Object.fromEntries(Object.keys(VARIANTS).map((name) => [name, median(name)])));
console.table({
  checked_vs_fanout: atLeast(0.8, share("fanout_checked", "fanout")),
  ed25519_vs_hmac: { value: share("fanout_ed25519", "fanout") },
});
