import { Webhook } from "standardwebhooks";
import { MINUTE, SECOND } from "../../src/lib/time.js";
import { account, tenant } from "../support/api.js";
import { skip, until } from "../support/clock.js";
import { rows, rowsIn } from "../support/d1.js";
import { network } from "../support/network.js";

export const POLICY = {
  retry_schedule: [10, 60],
  disable_after_failures: 3,
  disable_after_seconds: 600,
};
/** Ids are never used twice, so that one run's data can be searched for beside the others'. */
let events = 0;
export const nextId = () => `e${++events}`;
export const dataOf = (id) => `{"z":"<${id}> ção","1":9007199254740993123,"p":2.50}`;

/** Reads a tenant's shard in a way that injected faults let through. */
export async function peek({ id }, sql, ...params) {
  const [{ shard }] = await rows("/* peek */ SELECT shard FROM tenants WHERE id = ?", id);
  return rowsIn(shard, `/* peek */ ${sql}`, ...params);
}

/** Points an endpoint's name at a public or a private address, with an answer that is never reused. */
export function setAddress(endpoint, isPrivate) {
  endpoint.isPrivate = isPrivate;
  endpoint.wasPrivate ||= isPrivate;
  network.zones.set(endpoint.host.hostname, {
    A: [isPrivate ? "10.0.0.7" : "93.184.216.34"],
    ttl: 0,
  });
}

/** What must hold at the instant that a request starts. */
function checkRequest(world, endpoint, request) {
  const broke = (promise) => world.broken.push(`${promise}: ${request.id} to ${endpoint.name}`);
  if (++endpoint.open > endpoint.max_in_flight) broke("2, too many in flight");
  world.bodies[request.id] ??= request.body;
  if (request.body !== world.bodies[request.id] || !request.body.includes(dataOf(request.id)))
    broke("3, another body");
  if (!endpoint.offered.includes(request.id)) broke("5, not its event");
  if (world.withdrawn.has(request.id)) broke("a withdrawn event");
  if (endpoint.isPrivate && !endpoint.gate) broke("6, a private address");
  if (endpoint.owner.environment === "live" && request.at > world.pausedAt + 5 * SECOND)
    broke("a paused environment");
  if (endpoint.isChanging) return;
  if (request.url !== endpoint.url || endpoint.isOff) broke("old settings");
  try {
    new Webhook(endpoint.secret).verify(request.body, request.headers);
  } catch {
    broke("an old secret");
  }
}

async function receive(world, endpoint, request) {
  checkRequest(world, endpoint, request);
  endpoint.owed.delete(request.id);
  const { status, gate } = endpoint;
  request.status = status;
  if (endpoint.ordering === "strict") {
    const ahead = await peek(
      endpoint.owner,
      `SELECT e.id FROM deliveries d JOIN events e ON seq = event_seq
       WHERE state IN ('queued', 'retry') AND endpoint_id = ? AND seq < (SELECT event_seq FROM deliveries WHERE id = ?)`,
      endpoint.id,
      request.headers["webhook-delivery-id"],
    );
    if (ahead.some(({ id }) => !endpoint.requeued.has(id)))
      world.broken.push(`2, ${request.id} passed one in strict order`);
  }
  if (gate) {
    gate.heldId = request.id;
    await until(() => gate.isOpen);
  }
  endpoint.open--;
  if (status === "reset") throw new Error("connection reset");
  // It echoes the payload, which a withdrawal must then erase from the attempts too.
  return new Response(request.body, {
    status,
    headers: status === 429 ? { "retry-after": "5" } : {},
  });
}

/** A tenant with two endpoints, and two bystanders: another tenant, and its own other environment. */
export async function openWorld(settings) {
  const shop = await tenant({ policy: POLICY });
  const world = {
    shop,
    endpoints: [],
    bystanders: [],
    bodies: {},
    broken: [],
    crashes: 0,
    moves: [],
    withdrawn: new Set(),
    /** When the pause of the live environment returned, while it lasts. */
    pausedAt: Infinity,
    pauses: 0,
  };
  const add = async (list, name, owner, options) => {
    const endpoint = await owner.endpoint((request) => receive(world, endpoint, request), options);
    const memory = { offered: [], owed: new Set(), stopped: new Set(), requeued: new Set() };
    list.push(Object.assign(endpoint, { name, owner, status: 200, open: 0, ...memory }));
    setAddress(endpoint, false);
  };
  await add(world.endpoints, "first", shop, settings[0]);
  await add(world.endpoints, "second", shop, { ...settings[1], event_types: ["order.*"] });
  await add(world.bystanders, "another tenant", await tenant());
  await add(world.bystanders, "the test environment", await account(shop.id, "test"));
  // The resolver's answers from when the URLs were saved have now expired.
  skip(MINUTE);
  return world;
}
