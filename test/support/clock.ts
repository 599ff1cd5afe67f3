import {
  createScheduledController,
  runDurableObjectAlarm,
  runInDurableObject,
} from "cloudflare:test";
import { env } from "cloudflare:workers";
import { vi } from "vitest";
import worker, { EndpointDispatcher, ShardKeeper } from "../../src/index.js";

/*
 * The clock stands far in the future and moves only when a test moves it. So no alarm fires by
 * itself: `advance` runs each one when the clock reaches the time that it was set for.
 */
let now = Date.parse("2100-01-01T00:00:00Z");

/** The endpoints of the current test. */
export const watched = new Set<string>();

export function resetClock() {
  watched.clear();
  heldWakes.clear();
  vi.useFakeTimers({ toFake: ["Date"], now });
  // Recado's own waits move the clock, and take no time.
  const { wait } = Object.getPrototypeOf(scheduler);
  scheduler.wait = (ms) => skip(ms) ?? wait.call(scheduler, 0);
  skip(3_600_000 - (now % 3_600_000));
}

/** Moves the clock and runs no alarm. */
export function skip(ms) {
  now += ms;
  vi.setSystemTime(now);
}

const dispatchers = env.ENDPOINTS;
export const stubOf = (id) => dispatchers.getByName(id);
export const alarmOf = (id) =>
  runInDurableObject(stubOf(id), (_, state) => state.storage.getAlarm());

/*
 * A wake starts work that goes on after the call, which would race with the rest of a test. So a
 * wake to a dispatcher at rest is slow to arrive: it does when the test lets time pass.
 */
export const heldWakes = new Set<string>();
/** Each wake names a placement, and a test's own wake names the latest that was seen or seeded. */
export const placements = new Map();
const running = new Set<string>();
const realStart = ShardKeeper.prototype.start;
const realWake = EndpointDispatcher.prototype.wake;

export function holdWakes() {
  running.clear();
  keepers.clear();
  vi.spyOn(ShardKeeper.prototype, "start").mockImplementation(function (...args) {
    keepers.add(args[0]);
    return realStart.apply(this, args);
  });
  vi.spyOn(EndpointDispatcher.prototype, "wake").mockImplementation(async function (id, placement) {
    placements.set(id, placement);
    if (running.has(id)) return realWake.call(this, id, placement);
    heldWakes.add(id);
  });
}

async function invoke(id, invocation) {
  running.add(id);
  try {
    return await invocation();
  } finally {
    running.delete(id);
  }
}

/** Wakes a dispatcher now, and waits for the work that this starts. */
export function deliverWake(id) {
  const placement = placements.get(id);
  heldWakes.delete(id);
  return invoke(id, () =>
    runInDurableObject(stubOf(id), async (instance, state) => {
      const waitUntil = vi.spyOn(state, "waitUntil");
      await realWake.call(instance, id, placement);
      const started = waitUntil.mock.calls.map(([work]) => work);
      waitUntil.mockRestore();
      await Promise.all(started);
    }),
  );
}

export const fireAlarm = (id) => invoke(id, () => runDurableObjectAlarm(stubOf(id)));

/** Runs a dispatcher's next invocation, from its wake or else its alarm. False if it has neither. */
export const runNext = (id) =>
  heldWakes.has(id) ? deliverWake(id).then(() => true) : fireAlarm(id);

export const loseAlarm = (id) =>
  runInDurableObject(stubOf(id), (_, state) => state.storage.deleteAlarm());

/** The shards whose keepers may have an alarm. */
export const keepers = new Set<string>();
const keeperNamespace = env.KEEPERS;
const keeperOf = (name) => keeperNamespace.getByName(name);
export const fireKeeper = (name) => runDurableObjectAlarm(keeperOf(name));

async function keeperAlarms() {
  const alarms = [];
  for (const name of keepers) {
    const at = await runInDurableObject(keeperOf(name), (_, state) => state.storage.getAlarm());
    if (at === null) keepers.delete(name);
    else alarms.push({ at, fire: () => fireKeeper(name) });
  }
  return alarms;
}

/** Runs the keepers until none has anything to do at once. `around` is given each invocation. */
export async function runKeepers(around = (invoke) => invoke()) {
  for (let fired = 0; fired < 3000; fired++) {
    const due = (await keeperAlarms()).find(({ at }) => at <= now + 1);
    if (!due) return;
    await around(due.fire);
  }
  throw new Error("The keepers never came to rest.");
}

async function earliestAlarm() {
  const alarms = await Promise.all(
    [...watched].map(async (id) => ({ at: await alarmOf(id), fire: () => fireAlarm(id) })),
  );
  return [...alarms, ...(await keeperAlarms())]
    .filter(({ at }) => at !== null)
    .sort((a, b) => a.at - b.at)[0];
}

/** Lets `ms` pass, running the wakes and alarms on the way and those that are re-armed at once. */
export async function advance(ms) {
  const until = now + ms;
  for (let fired = 0; fired < 3000; fired++) {
    for (const id of watched) if (heldWakes.has(id)) await deliverWake(id);
    if ([...watched].some((id) => heldWakes.has(id))) continue;
    const next = await earliestAlarm();
    if (!next || next.at > Math.max(until, now + 1)) return skip(Math.max(0, until - now));
    skip(Math.max(0, next.at - now));
    await next.fire();
  }
  throw new Error("The alarms never came to rest.");
}

export const settle = () => advance(0);

export const triggerCron = () => worker.scheduled(createScheduledController(), env);

/** Cron's trigger, and the rounds that it starts. */
export async function cron() {
  await triggerCron();
  await runKeepers();
}

/** In this pool, awaiting a promise that a Durable Object resolves would move the test into it. */
export async function until(isTrue) {
  for (let polls = 0; !isTrue(); polls++) {
    if (polls > 20_000) throw new Error(`This never came true: ${isTrue}`);
    await scheduler.wait(0);
  }
}

export const tablesIn = (id) =>
  runInDurableObject(stubOf(id), (_, { storage }) =>
    storage.sql.exec("SELECT name FROM sqlite_master WHERE name NOT GLOB '_*'").toArray(),
  );
