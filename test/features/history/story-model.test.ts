import { env } from "cloudflare:workers";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { admin, tenant } from "../../support/api.js";
import { advance, resetClock, runKeepers, settle, skip } from "../../support/clock.js";
import { countRecovery, whileInFlight } from "../../support/recovering.js";
import { reading, shown } from "../../support/visitor.js";

/* The dashboard is read as a person would, and checked against what the receiver knows. */

const ANSWERS = {
  accept: () => 200,
  fail: () => 500,
  refuse: () => 409,
  timeOut: () => 524,
  askForPause: () => new Response(null, { status: 429, headers: { "retry-after": "20" } }),
};

const which = fc.nat(20);
const step = (name, fields = {}) => fc.record({ name: fc.constant(name), ...fields });
const anyAction = fc.oneof(
  step("resend", { which }),
  step("cancel", { which }),
  step("withdraw", { which }),
  step("toggleEndpoint", { backlog: fc.constantFrom("send", "skip") }),
  step("togglePause"),
  { weight: 3, arbitrary: step("recover", { also: fc.constantFrom("", "canceled") }) },
);
const anyStep = fc.oneof(
  { weight: 2, arbitrary: step("publish", { count: fc.integer({ min: 1, max: 2 }) }) },
  { weight: 2, arbitrary: step("answer", { answer: fc.constantFrom(...Object.keys(ANSWERS)) }) },
  { weight: 3, arbitrary: step("wait", { seconds: fc.constantFrom(0, 6, 30) }) },
  { weight: 4, arbitrary: anyAction },
  {
    weight: 3,
    arbitrary: step("inFlight", {
      action: anyAction,
      answer: fc.constantFrom("accept", "fail"),
      isRecovered: fc.boolean(),
    }),
  },
);

/** Each delivery's badge, by its id. */
function badgesIn(html) {
  const rows = html.matchAll(/<tr><td><span class="badge \w+">(.*?)<.*?deliveries\/(\w+)"/gs);
  return Object.fromEntries([...rows].map(([, badge, id]) => [id, badge]));
}

async function openWorld(ordering, answer) {
  const shop = await tenant({ policy: { retry_schedule: [5], jitter: 0 } });
  const world = { shop, answer, answered: [], resends: [], recoveries: [], isPaused: false };
  world.endpoint = await shop.endpoint(
    ({ id }) => {
      world.answered.push({ id, answer: world.answer });
      return ANSWERS[world.answer]();
    },
    { ordering },
  );
  world.pages = await reading(shop.key);
  await shop.publishMany(3);
  return world;
}

const timesAnswered = (world, eventId, answer, since = 0) =>
  world.answered.slice(since).filter((one) => one.id === eventId && one.answer === answer).length;

async function setPaused(world, isPaused) {
  world.isPaused = isPaused;
  await admin.post(`/v1/admin/${isPaused ? "pause" : "resume"}`, { environment: "live" });
  await runKeepers();
}

const STEPS = {
  publish: ({ shop }, { count }) => shop.publishMany(count),
  answer: (world, { answer }) => Object.assign(world, { answer }),
  wait: (_, { seconds }) => advance(seconds * 1000),
  async resend(world, _, { id, event_id }) {
    const { status } = await world.shop.call("POST", `/v1/deliveries/${id}/resend`);
    if (status < 300) world.resends.push(event_id);
  },
  cancel: ({ shop }, _, { id }) => shop.call("POST", `/v1/deliveries/${id}/cancel`),
  withdraw: ({ shop }, _, { event_id }) => shop.post(`/v1/events/${event_id}/withdraw`),
  async toggleEndpoint({ shop, endpoint: { path } }, { backlog }) {
    if ((await shop.get(path)).status === "enabled") await shop.post(`${path}/disable`);
    else await shop.post(`${path}/enable`, { backlog });
  },
  togglePause: (world) => setPaused(world, !world.isPaused),
  async recover(world, { also }) {
    const { shop, endpoint, pages } = world;
    const filters = ["failing", ...(also ? ["canceled"] : [])];
    const listed = [];
    for (const filter of filters)
      listed.push(...Object.keys(badgesIn(await pages.html(`/deliveries?status=${filter}`))));
    const counted = await countRecovery(pages, endpoint, also);
    if (counted.html.includes("disabled, so nothing can be sent")) return;
    expect(counted.count, "Recover counts what the filters list").toBe(listed.length);
    if (counted.count === 0) return;
    const own = (await shop.deliveries()).filter(({ id }) => listed.includes(id));
    world.recoveries.push({ own, report: await counted.send() });
  },
  /** Acts while a request is open, which may be a recovery's. */
  async inFlight(world, { action, answer, isRecovered }) {
    if (isRecovered) await STEPS.recover(world, { also: "" });
    world.answer = answer;
    await whileInFlight(world.endpoint, async () => {
      await checkFilters(world);
      await take(world, action);
    });
  },
};

async function take(world, step) {
  const deliveries = await world.shop.deliveries();
  await STEPS[step.name](world, step, deliveries[(step.which ?? 0) % deliveries.length]);
}

const badgesSeen = new Set();

async function checkFilters({ pages }) {
  const html = await pages.html("/deliveries");
  const badges = badgesIn(html);
  const options = /<select id="status".*?<\/select>/s
    .exec(html)[0]
    .matchAll(/value="(\w+)">(.*?)</g);
  const filterNamed = Object.fromEntries([...options].map(([, value, label]) => [label, value]));
  for (const badge of new Set(Object.values(badges))) {
    badgesSeen.add(badge);
    const found = badgesIn(await pages.html(`/deliveries?status=${filterNamed[badge]}`));
    const badged = Object.entries(badges).filter(([, one]) => one === badge);
    expect(Object.entries(found), `the filter ${badge}`).toEqual(badged);
  }
  return badges;
}

async function checkBadges(world) {
  const badges = await checkFilters(world);
  for (const { id, event_id: event } of await world.shop.deliveries()) {
    const accepted = timesAnswered(world, event, "accept");
    const resends = world.resends.filter((one) => one === event).length;
    expect(badges[id] === "Delivered", "Delivered is what the receiver accepted").toBe(
      accepted > 0,
    );
    expect(accepted, "only a resend brings an event twice").toBeLessThanOrEqual(1 + resends);
    if (badges[id] === "Failed") expect(timesAnswered(world, event, "timeOut")).toBe(0);
    if (badges[id] === "May have arrived")
      expect(timesAnswered(world, event, "timeOut")).not.toBe(0);
  }
}

const endingsSeen = new Set();

async function checkRecoveries(world, mustHaveEnded) {
  for (const { own, report } of world.recoveries) {
    const html = /<div id="progress".*/s.exec(await world.pages.html(report))[0];
    const text = shown(html);
    const arrived = own.filter(({ event_id }) => timesAnswered(world, event_id, "accept") > 0);
    expect(text).toContain(`Arrived${arrived.length} of ${own.length}`);
    expect(html.includes("notice good"), "green is for all having arrived").toBe(
      arrived.length === own.length,
    );
    const counts = [...html.matchAll(/<dd>(?:<a [^>]*>)?(\d+)[ <]/g)].map(([, count]) =>
      Number(count),
    );
    expect(
      counts.reduce((sum, count) => sum + count),
      "each is accounted for",
    ).toBe(own.length);
    const ending = /^(Finished\.|Finished, but|Ended early)/.exec(text)?.[0];
    expect(Boolean(ending), "it has ended when none is still to go").toBe(
      !text.includes("Still to go"),
    );
    if (mustHaveEnded) expect(ending, text).toBeDefined();
    if (ending) endingsSeen.add(ending);
  }
}

test("each delivery is found under its badge, and a recovery's end agrees with the receiver", async () => {
  const anyRun = [
    fc.constantFrom("none", "none", "strict"),
    fc.constantFrom("fail", "timeOut"),
    fc.array(anyStep, { maxLength: 16, size: "max" }),
    fc.constantFrom("accept", "accept", "fail"),
  ];
  await fc.assert(
    fc.asyncProperty(...anyRun, async (ordering, firstAnswer, steps, lastAnswer) => {
      resetClock();
      vi.clearAllMocks();
      const world = await openWorld(ordering, firstAnswer);
      try {
        await settle();
        for (const one of steps) {
          skip(1);
          await take(world, one);
          await checkBadges(world);
          await checkRecoveries(world, false);
        }
      } finally {
        await setPaused(world, false);
      }
      world.answer = lastAnswer;
      await world.shop.post(`${world.endpoint.path}/enable`);
      await advance(600_000);
      await checkBadges(world);
      await checkRecoveries(world, true);
    }),
    {
      seed: Number(env.MODEL_SEED || 2207),
      numRuns: Number(env.MODEL_RUNS || 20),
      includeErrorInReport: true,
      endOnFailure: !env.MODEL_RUNS,
    },
  );
  expect(badgesSeen.size, [...badgesSeen].join()).toBe(10);
  expect(endingsSeen.size, [...endingsSeen].join()).toBe(3);
}, 3_600_000);
