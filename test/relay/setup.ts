import { createServer } from "node:http";
import { Agent } from "node:https";
import { connect } from "node:net";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { Miniflare } from "miniflare";
import { onTestFinished } from "vitest";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { listenOn } from "../../dist/cli/local/ports.js";
import { modulesOf } from "../../dist/cli/local/worker.js";
import { generateSecrets } from "../../dist/cli/secrets.js";
import { Recado } from "../../dist/client/index.js";
import { createRelay } from "../../docs/relay/relay.mjs";
import { eventually } from "../support/local.js";

export const TOKEN = "a-relay-token-for-tests-0123456789";

/** Listens on loopback until the test ends, and gives the port. */
export function serve(server) {
  onTestFinished(() => server.close().closeAllConnections());
  return listenOn(server, 0);
}

/** Starts a receiver that keeps its requests. Its URL says https whatever `create` makes. */
export async function receiver(answer = (response) => response.end(), create = createServer) {
  const requests = [];
  const server = create(async (request, response) => {
    const { method, url: path, headers, socket } = request;
    const client = socket.getPeerCertificate?.().subject?.CN;
    requests.push({ method, path, headers, client, body: await buffer(request) });
    answer(response, request);
  });
  const port = await serve(server);
  return { server, requests, port, url: `https://localhost:${port}` };
}

/** This agent leaves out TLS, since making a certificate takes more than Node. It still calls the lookup. */
const withoutTls = () => Object.assign(new Agent(), { createConnection: (to) => connect(to) });

export const ON_LOOPBACK = {
  isAllowed: (address) => ["127.0.0.1", "::1"].includes(address),
  agent: withoutTls(),
};

/** Starts the docs' server, with its own defaults for what `options` leaves out. */
export async function relayServer(options = {}) {
  const log = [];
  const server = createRelay({ token: TOKEN, log: (fields) => log.push(fields), ...options });
  return { server, log, url: `http://127.0.0.1:${await serve(server)}` };
}

/** Has the server at `relayUrl` make a request, as the docs' Worker would. */
export async function ask(relayUrl, url, { token = TOKEN, headers = {}, body = "{}" } = {}) {
  const answer = await fetch(relayUrl, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: new Blob([JSON.stringify({ method: "POST", url, headers }), "\n", body]),
  });
  const status = Number(answer.headers.get("relay-status")) || null;
  return { own: answer.status, status, body: await answer.text() };
}

function workerOf(config, modules, modulesRoot, bindings) {
  const { workerOptions } = unstable_getMiniflareWorkerOptions(config);
  return {
    ...workerOptions,
    modules,
    modulesRoot,
    bindings: { ...workerOptions.bindings, ...bindings },
  };
}

/** Returns the docs' Worker under a name, for `recadoWith`. */
export function relayWorker(name, RELAY_URL, RELAY_TOKEN = TOKEN) {
  const modules = [{ type: "ESModule", path: resolve("docs/relay/worker.mjs") }];
  const bindings = { RELAY_URL, RELAY_TOKEN };
  return {
    ...workerOf("docs/relay/wrangler.toml", modules, resolve("docs/relay"), bindings),
    name,
  };
}

/**
 * Runs Recado's bundle beside these Workers, each bound as `EGRESS_` and its name. `services` are further
 * bindings. It gives a function that makes a tenant with an egress.
 */
export async function recadoWith(workers, services = {}) {
  const secrets = generateSecrets();
  const bundle = resolve("dist/bundle");
  const bindings = { ...secrets, ALLOW_LOOPBACK: "true" };
  const bound = Object.fromEntries(workers.map(({ name }) => [`EGRESS_${name}`, name]));
  const recado = {
    ...workerOf("wrangler.toml", modulesOf(bundle), bundle, bindings),
    name: "recado",
    serviceBindings: { ...bound, ...services },
  };
  const miniflare = new Miniflare({
    workers: [recado, ...workers],
    cf: false,
    handleRuntimeStdio: (...streams) => streams.map((stream) => stream.resume()),
  });
  onTestFinished(() => miniflare.dispose());
  const { origin: url } = await miniflare.ready;
  return async (egress, profile) => {
    const tenant = crypto.randomUUID();
    const shop = new Recado({ url, key: secrets.ADMIN_TOKEN, tenant, environment: "live" });
    await shop.tenants.put(tenant, { profile, policy: { egress, retry_schedule: [3600] } });
    return shop;
  };
}

/** Makes an endpoint, publishes an event for it alone, and gives what its first attempt left. */
export async function deliver(shop, settings, data = { name: "Conceição" }) {
  const type = `t${crypto.randomUUID().slice(0, 8)}`;
  const { id, secret } = await shop.endpoints.create({ ...settings, event_types: [type] });
  await shop.events.publish({ type, data });
  const read = async () => (await shop.deliveries.list({ endpoint_id: id }).page()).data[0];
  await eventually(read).toMatchObject({ attempt_count: 1 });
  const delivery = await shop.deliveries.get((await read()).id);
  return {
    delivery,
    attempt: delivery.attempts[0],
    endpoint: () => shop.endpoints.get(id),
    secret,
  };
}
