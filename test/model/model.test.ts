import { env } from "cloudflare:workers";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { MINUTE } from "../../src/lib/time.js";
import { advance, cron, resetClock } from "../support/clock.js";
import { d1 } from "../support/d1.js";
import { restoreEnv, setEnv } from "../support/env.js";
import { logs } from "../support/logs.js";
import { network } from "../support/network.js";
import { everythingStored, finish, shardOf, shardsHolding, useShards } from "../support/shards.js";
import { anyStep, STEPS, take } from "./steps.js";
import { openWorld, POLICY, setAddress } from "./world.js";

/* The numbers are those of the promises in docs/reference/guarantees.md. */

function endFaults(PLAN) {
  restoreEnv();
  setEnv({ PLAN });
  useShards(2);
  d1.fault = null;
  network.resolverDown = false;
}

/** With every fault over, time and the sweep alone must finish the work. */
async function heal(world) {
  endFaults(env.PLAN);
  await STEPS.resume(world);
  for (const endpoint of world.endpoints)
    setAddress(Object.assign(endpoint, { status: 200 }), false);
  for (let round = 0; round < 2; round++) {
    await cron();
    await advance(2 * MINUTE);
    for (const job of world.moves) await finish(job);
    for (const endpoint of world.endpoints) {
      const { status, disabled_reason } = await world.shop.get(endpoint.path);
      const failures = endpoint.host.requests.filter((request) => request.status !== 200).length;
      if (disabled_reason === "failing" && !endpoint.wasPrivate) {
        expect(failures, "7, disabled by Recado's faults").toBeGreaterThanOrEqual(
          POLICY.disable_after_failures,
        );
      }
      if (status === "disabled") await STEPS.enable(world, endpoint, 0);
    }
  }
}

async function checkOutcomes(world, endpoint) {
  const { requests } = endpoint.host;
  const deliveries = (await endpoint.owner.deliveries(`endpoint_id=${endpoint.id}`)).reverse();
  expect(
    deliveries.map(({ event_id }) => event_id),
    "1, a delivery for each event",
  ).toEqual(endpoint.offered);
  for (const { event_id: id, status, attempts, attempt_count } of deliveries) {
    const seen = requests.filter((request) => request.id === id);
    const made = attempts.filter(({ error }) => error !== "blocked_address");
    const isJustified = {
      delivered: seen.some((request) => request.status === 200),
      exhausted: attempt_count > POLICY.retry_schedule.length,
      canceled: endpoint.stopped.has(id),
    };
    expect(isJustified[status], `1, ${id} ended as ${status}`).toBe(true);
    if (!endpoint.wasPrivate) {
      expect(endpoint.owed.has(id), `1, a resend of ${id} was lost`).toBe(false);
      expect(made, `7, ${id} was blocked`).toEqual(attempts);
    }
    expect(
      made.length,
      `7, ${id} was charged for an attempt that was not made`,
    ).toBeLessThanOrEqual(seen.length);
    if (world.crashes === 0)
      expect(made, `7, ${id} was sent twice for one attempt`).toHaveLength(seen.length);
  }
  const firsts = requests.filter(
    ({ id, headers }) => headers["webhook-attempt"] === "1" && !endpoint.stopped.has(id),
  );
  const order = [...new Set(firsts.map(({ id }) => id))];
  expect(order, "2, first attempts in order").toEqual(
    endpoint.offered.filter((id) => order.includes(id)),
  );
  const stranger = world.bystanders.find(({ owner }) => owner !== endpoint.owner).owner;
  for (const { id } of deliveries.slice(0, 1)) {
    expect((await stranger.call("GET", `/v1/deliveries/${id}`)).status, "5, a foreign id").toBe(
      404,
    );
  }
}

const anySettings = fc.constantFrom(
  {},
  { ordering: "strict" },
  { max_in_flight: 3 },
  { rate_limit: 40 },
);

test.each(["free", "paid"])(
  "the promises hold through any run of publishes, edits and faults, on the %s plan",
  async (plan) => {
    let [moves, withdrawals, pauses] = [0, 0, 0];
    const anyRun = [
      fc.tuple(anySettings, anySettings),
      fc.array(anyStep, { maxLength: 30, size: "max" }),
    ];
    await fc.assert(
      fc.asyncProperty(...anyRun, async (settings, steps) => {
        endFaults(plan);
        resetClock();
        // What the spies remember would fill the memory in a long run.
        logs.length = 0;
        vi.clearAllMocks();
        const world = await openWorld(settings);
        for (const step of steps) await take(world, step);
        await heal(world);
        expect(world.broken).toEqual([]);
        expect(await shardsHolding(world.shop), "1, one home").toEqual([await shardOf(world.shop)]);
        const stored = world.withdrawn.size > 0 ? await everythingStored() : "";
        expect(
          [...world.withdrawn].filter((id) => stored.includes(`<${id}>`)),
          "withdrawn data",
        ).toEqual([]);
        withdrawals += world.withdrawn.size;
        pauses += world.pauses;
        moves += world.moves.length;
        for (const endpoint of [...world.endpoints, ...world.bystanders])
          await checkOutcomes(world, endpoint);
      }),
      {
        seed: Number(env.MODEL_SEED || 2207) + Number(plan === "paid"),
        numRuns: Number(env.MODEL_RUNS || 25),
        includeErrorInReport: true,
        // Shrinking takes minutes, so only the long form does it.
        endOnFailure: !env.MODEL_RUNS,
      },
    );
    expect(d1.faultsFired, "D1 faults").toBeGreaterThan(0);
    expect(pauses, "pauses").toBeGreaterThan(0);
    expect(moves, "moves").toBeGreaterThan(0);
    expect(withdrawals, "withdrawals").toBeGreaterThan(0);
  },
  3_600_000,
);
