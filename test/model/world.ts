import { Webhook } from "standardwebhooks";
import { DAY, MINUTE, SECOND } from "../../src/lib/time.js";
import { account, tenant } from "../support/api.js";
import { r2 } from "../support/archive.js";
import { skip, until } from "../support/clock.js";
import { d1, rows, rowsIn } from "../support/d1.js";
import { network } from "../support/network.js";
import { orderData } from "../support/orders.js";

export const SHARDS = ["DB", "SHARD_1", "SHARD_2"];

export const POLICY = {
  retry_schedule: [10, 60],
  disable_after_failures: 3,
  disable_after_seconds: 600,
  // Time passes in fours of days. An event is archived after four, or eight if it was exhausted, and has
  // expired after twelve.
  retention_days: 3,
  archive_days: 10,
};

export const isOlder = (time, days) => Date.now() - time > days * DAY;

/** Counts what has really happened in all the runs, since a step that never comes up proves nothing. */
export const happened = {};
export function note(what, times = 1) {
  happened[what] = (happened[what] ?? 0) + Number(times);
}

/** Ids are never used twice, so that one run's data can be searched for beside the others'. */
let events = 0;
export const nextId = () => `e${++events}`;

/** Every fifth event is large enough to be compressed. */
export function dataOf(id) {
  const number = Number(id.slice(1));
  const more = number % 5 === 0 ? `,"more":${JSON.stringify(orderData(1600, number))}` : "";
  return `{"z":"<${id}> ção","1":9007199254740993123,"p":2.50${more}}`;
}

/** Looks at the world with the injected faults held back, and leaves them as they were. */
export async function withoutFaults(look) {
  const faults = [d1.fault, r2.fault];
  [d1.fault, r2.fault] = [null, null];
  try {
    return await look();
  } finally {
    [d1.fault, r2.fault] = faults;
  }
}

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
    // The copy that a resend from the archive makes has its event's id, between a tilde and a time.
    if (ahead.some(({ id }) => !endpoint.requeued.has(id.replace(/^~| .*/g, ""))))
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
    /** Holds each event by its id, with the period in which it was accepted. */
    events: new Map(),
    /** These events have been seen in the archive. */
    archived: new Set(),
    /** An event is doomed once its withdrawal has been asked for, and withdrawn once that has finished. */
    doomed: new Set(),
    withdrawn: new Set(),
    /** Lists the withdrawals' jobs that have not been seen to finish, each with its events' ids. */
    withdrawals: [],
    /** When the pause of the live environment returned, while it lasts. */
    pausedAt: Infinity,
    pauses: 0,
  };
  const add = async (list, name, owner, options) => {
    const endpoint = await owner.endpoint((request) => receive(world, endpoint, request), options);
    const memory = { offered: [], owed: new Set(), stopped: new Set(), requeued: new Set() };
    /** Tells when each event was first resent from the archive, which starts its attempts again. */
    const resentAt = new Map();
    list.push(Object.assign(endpoint, { name, owner, status: 200, open: 0, resentAt, ...memory }));
    setAddress(endpoint, false);
  };
  await add(world.endpoints, "first", shop, settings[0]);
  await add(world.endpoints, "second", shop, { ...settings[1], event_types: ["order.*"] });
  await add(world.bystanders, "another tenant", await tenant({ policy: POLICY }));
  await add(world.bystanders, "the test environment", await account(shop.id, "test"));
  // The resolver's answers from when the URLs were saved have now expired.
  skip(MINUTE);
  return world;
}
