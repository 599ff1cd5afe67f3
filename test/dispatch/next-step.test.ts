import { expect, test } from "vitest";
import { newBudget } from "../../src/dispatch/budget.js";
import { nextStep } from "../../src/dispatch/next-step.js";
import { blankState } from "../../src/dispatch/state.js";
import { NO_STREAK } from "../../src/dispatch/streak.js";
import { DAY, SECOND } from "../../src/lib/time.js";
import { planOf } from "../../src/platform/plan.js";

const NOW = 100 * DAY;
const some = (count) => Array.from({ length: count }, (_, eventSeq) => ({ eventSeq }));

/** An idle, healthy endpoint with a fresh page, changed by whatever is given. */
function stateWith({ endpoint, page, saved, budget, inFlight = 0, currentFault, ...freshness }) {
  return {
    saved: { ...blankState(), ...saved },
    budget: { ...newBudget(planOf({ PLAN: "paid" }), NOW), ...budget },
    page: {
      endpoint: {
        status: "enabled",
        ordering: "none",
        max_in_flight: 2,
        rate_limit: null,
        streakEpoch: 0,
        streak: NO_STREAK,
        tenant: { profile: "standard", policy: {} },
        heads: {},
        ...endpoint,
      },
      queue: [],
      fetchedAt: NOW,
      moreAt: Infinity,
      refillAt: 0,
      ...page,
    },
    inFlight: new Map(some(inFlight).entries()),
    currentFault,
    freshness,
  };
}

const queued = { queue: some(10) };
const fetch = (limit, keepsQueue = false) => ({ do: "recordAndFetch", limit, keepsQueue });
const [send, wait, stop] = ["send", "wait", "stop"].map((name) => ({ do: name }));
const failingFor = (days, heads = {}) => ({
  streak: { failures: 5, failingSince: NOW - days * DAY, warned: false },
  heads,
});

test.each([
  ["nothing to do", {}, stop],
  ["a wake", { isWoken: true }, fetch(200)],
  ["a queue and a free slot", { page: queued, inFlight: 1 }, send],
  ["every slot taken", { page: queued, inFlight: 2 }, { ...wait, until: NOW + SECOND }],
  ["an edit", { page: queued, isStale: true }, fetch(200)],
  ["an edit during a fetch", { page: queued, isStale: true, isFetching: true }, wait],
  ["an old page", { page: { ...queued, fetchedAt: NOW - SECOND } }, fetch(200)],
  [
    "a short queue in a backlog",
    { page: { ...queued, refillAt: 10 }, inFlight: 2 },
    fetch(188, true),
  ],
  ["a refill under way", { page: queued, isFetching: true }, send],
  ["the last outcome", { saved: { unrecorded: some(1) } }, fetch(200)],
  ["an outcome beside an open request", { saved: { unrecorded: some(1) }, inFlight: 1 }, wait],
  [
    "a slow receiver",
    { page: { ...queued, fetchedAt: NOW - SECOND }, saved: { unrecorded: some(3) } },
    fetch(12),
  ],
  [
    "all that a crash may repeat",
    { page: queued, saved: { unrecorded: some(200) } },
    fetch(0, true),
  ],
  [
    "a retry that fell due beside an open request",
    { page: { moreAt: NOW }, inFlight: 1 },
    fetch(199),
  ],
  [
    "a spent budget and an open request",
    { page: queued, budget: { fetches: 0 }, inFlight: 1 },
    stop,
  ],
  [
    "the throttle",
    { page: queued, endpoint: { rate_limit: 1 }, saved: { throttleClearAt: NOW + 1 } },
    stop,
  ],
  ["a bulk change", { endpoint: { hasBulkChange: true } }, fetch(0)],
  [
    "a resolver's fault",
    { page: queued, currentFault: "resolver", saved: { unrecorded: some(1) } },
    fetch(0, true),
  ],
  [
    "a fault of D1's",
    { page: queued, currentFault: "storage", saved: { unrecorded: some(1) } },
    stop,
  ],
  ["half the deadline", { endpoint: failingFor(2) }, { do: "warn" }],
  ["the deadline, with nothing pending", { endpoint: failingFor(3) }, { do: "lastChance" }],
  [
    "the deadline",
    { endpoint: failingFor(3, { soonestRetry: { dueAt: NOW + 1 } }) },
    { do: "disable" },
  ],
  ["the deadline, with something due", { endpoint: failingFor(3), page: queued }, send],
  [
    "the deadline, with a spent budget and an open request",
    { endpoint: failingFor(3, { queued: { dueAt: 0 } }), budget: { endsAt: NOW }, inFlight: 1 },
    wait,
  ],
  ["the deadline, during a fault", { endpoint: failingFor(3), currentFault: "secret" }, stop],
])("the step after %s", (_, changes, step) => {
  expect(nextStep(stateWith(changes), NOW)).toMatchObject(step);
});
