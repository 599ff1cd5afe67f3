import { env } from "cloudflare:workers";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { DAY, MINUTE } from "../../src/lib/time.js";
import { r2, useArchive } from "../support/archive.js";
import { advance, cron, resetClock } from "../support/clock.js";
import { d1 } from "../support/d1.js";
import { restoreEnv, setEnv } from "../support/env.js";
import { logs } from "../support/logs.js";
import { network } from "../support/network.js";
import { finish, shardOf, shardsHolding, useShards } from "../support/shards.js";
import { anyArchiveSteps, mixIn, takeAny } from "./archive-steps.js";
import { checkErasure, checkLists, checkSegments, checkWithdrawals } from "./history.js";
import { anyStep, STEPS } from "./steps.js";
import { happened, isOlder, note, openWorld, POLICY, setAddress } from "./world.js";

/* The numbers are those of the promises in docs/reference/guarantees.md. */

function endFaults(PLAN) {
  restoreEnv();
  setEnv({ PLAN });
  useShards(2);
  note("R2 faults", r2.faultsFired);
  useArchive();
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
    for (const { job } of world.withdrawals) await finish(job);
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

/** Returns an endpoint's deliveries, from D1 and the archive. Each event that is still kept must have one. */
async function checkDeliveries(world, endpoint, archived) {
  const inD1 = (await endpoint.owner.deliveries(`endpoint_id=${endpoint.id}`)).reverse();
  const inArchive = archived
    .flatMap(({ deliveries }) => deliveries)
    .filter(({ endpoint_id }) => endpoint_id === endpoint.id);
  const idsOf = (list) => list.flatMap((one) => (one.from_archive ? [] : one.event_id));
  const [stayed, left] = [idsOf(inD1), idsOf(inArchive)];
  const mayBeUnlisted = (id) =>
    isOlder(
      world.events.get(id).from,
      POLICY[world.doomed.has(id) ? "retention_days" : "archive_days"],
    );
  expect(stayed, "1, a delivery for each event").toEqual(
    endpoint.offered.filter(
      (id) => !left.includes(id) && (stayed.includes(id) || !mayBeUnlisted(id)),
    ),
  );
  return [...inD1, ...inArchive];
}

async function checkOutcomes(world, endpoint, archived) {
  const { requests } = endpoint.host;
  const deliveries = await checkDeliveries(world, endpoint, archived);
  for (const delivery of deliveries) {
    const { event_id: id, status, attempts, attempt_count } = delivery;
    const seen = requests.filter(({ headers }) => headers["webhook-delivery-id"] === delivery.id);
    // Retention gives up on a delivery that is still pending after twice its period.
    const isOverdue = isOlder(Date.parse(delivery.created_at), 2 * POLICY.retention_days);
    note("resends from the archive that arrived", !!delivery.from_archive && seen.length > 0);
    const made = attempts.filter(({ error }) => error !== "blocked_address");
    const isJustified = {
      delivered: seen.some((request) => request.status === 200),
      exhausted: attempt_count > POLICY.retry_schedule.length,
      canceled: endpoint.stopped.has(id) || isOverdue,
    };
    expect(isJustified[status], `1, ${id} ended as ${status}`).toBe(true);
    if (!endpoint.wasPrivate) {
      expect(endpoint.owed.has(id) && !isOverdue, `1, a resend of ${id} was lost`).toBe(false);
      expect(made, `7, ${id} was blocked`).toEqual(attempts);
    }
    expect(
      made.length,
      `7, ${id} was charged for an attempt that was not made`,
    ).toBeLessThanOrEqual(seen.length);
    if (world.crashes === 0)
      expect(made, `7, ${id} was sent twice for one attempt`).toHaveLength(seen.length);
  }
  // A resend from the archive is out of turn, and so is a delivery that retention canceled before its first try.
  const firsts = requests.filter(
    ({ id, headers, at }) =>
      headers["webhook-attempt"] === "1" &&
      !endpoint.stopped.has(id) &&
      at < (endpoint.resentAt.get(id) ?? Infinity) &&
      at <= world.events.get(id).from + 2 * POLICY.retention_days * DAY,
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

const MUST_HAPPEN = [
  "pauses",
  "moves",
  "withdrawals",
  "compressed bodies that arrived",
  "archived events",
  "expired events",
  "moves with segments",
  "R2 faults",
  "lost answers from R2",
  "steps taken during a write to R2",
  "archived events withdrawn by id",
  "archived events withdrawn by reference",
  "archived events withdrawn by period",
  "resends from the archive that arrived",
];

const anySettings = fc.constantFrom(
  {},
  { ordering: "strict" },
  { max_in_flight: 3 },
  { rate_limit: 40 },
);

test.each(["free", "paid"])(
  "the promises hold through any run of publishes, edits and faults, on the %s plan",
  async (plan) => {
    for (const what of MUST_HAPPEN) happened[what] = 0;
    const anyRun = [
      fc.tuple(anySettings, anySettings),
      fc.array(anyStep, { maxLength: 30, size: "max" }),
      anyArchiveSteps,
    ];
    await fc.assert(
      fc.asyncProperty(...anyRun, async (settings, steps, archiveSteps) => {
        endFaults(plan);
        resetClock();
        // What the spies remember would fill the memory in a long run.
        logs.length = 0;
        vi.clearAllMocks();
        const world = await openWorld(settings);
        for (const step of mixIn(steps, archiveSteps)) await takeAny(world, step);
        await heal(world);
        expect(world.broken).toEqual([]);
        expect(await shardsHolding(world.shop), "1, one home").toEqual([await shardOf(world.shop)]);
        await checkWithdrawals(world, { isEnd: true });
        await checkSegments(world);
        for (const endpoints of [world.endpoints, ...world.bystanders.map((one) => [one])]) {
          const archived = await checkLists(world, endpoints[0].owner);
          for (const endpoint of endpoints) await checkOutcomes(world, endpoint, archived);
        }
        await checkErasure(world);
        note("withdrawals", world.withdrawn.size);
        note("pauses", world.pauses);
        note("moves", world.moves.length);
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
    expect(
      MUST_HAPPEN.filter((what) => happened[what] === 0),
      "these never happened",
    ).toEqual([]);
  },
  3_600_000,
);
