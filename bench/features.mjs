// Measures what optional features cost, against the same workload without them.
import { Svix } from "svix";
import { Recado } from "../dist/client/index.js";
import { atLeast, percentile } from "./figures.mjs";
import { EVENT, publisher, SINGLE } from "./publisher.mjs";
import { scratchFolder } from "./scratch.mjs";
import * as recado from "./senders/recado.mjs";
import { PRIVATE_KEY, SECRET, startSink } from "./sink.mjs";
import { throughput, WORKLOADS } from "./speed.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 5);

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
  (fields, single) =>
  async ({ url, secrets }, urls) =>
    publisher(url, (await recado.addTenant(url, secrets, urls, {}, fields)).key, single);

const newKey = () => ({ "idempotency-key": `auto_${crypto.randomUUID()}` });
const MESSAGE = JSON.stringify({ eventType: EVENT.type, payload: EVENT.data });
const withEventId = () => `{"eventId":"${crypto.randomUUID()}",${MESSAGE.slice(1)}`;

/** Publishes as Svix's clients do: to a uid, with a new key each time, and asking for no content. */
const throughSvixApi =
  (bodyOf) =>
  async ({ url, secrets }, urls) => {
    const admin = new Recado({ url, key: secrets.ADMIN_TOKEN });
    const scopes = ["tenants:write", "webhooks:write", "events:write"];
    const key = await admin.keys.create({ kind: "platform", environment: "live", scopes });
    const svix = new Svix(key.secret, { serverUrl: url });
    await svix.application.create({ name: "Shop", uid: "shop" });
    for (const target of urls) await svix.endpoint.create("shop", { url: target, secret: SECRET });
    const path = "/api/v1/app/shop/msg?with_content=false";
    return publisher(url, key.secret, () => [path, bodyOf(), newKey()]);
  };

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
  single: [WORKLOADS.single, withEndpoints({})],
  single_keyed: [WORKLOADS.single, withEndpoints({}, () => ["/v1/events", SINGLE, newKey()])],
  single_svix: [WORKLOADS.single, throughSvixApi(() => MESSAGE)],
  single_svix_event_id: [WORKLOADS.single, throughSvixApi(withEventId)],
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
  svix_vs_single: atLeast(0.85, share("single_svix", "single")),
  keyed_vs_single: { value: share("single_keyed", "single") },
  svix_event_id_vs_single: { value: share("single_svix_event_id", "single") },
});
