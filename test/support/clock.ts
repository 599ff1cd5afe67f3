import {
  createScheduledController,
  runDurableObjectAlarm,
  runInDurableObject,
} from "cloudflare:test";
import { env } from "cloudflare:workers";
import { vi } from "vitest";
import worker from "../../src/index.js";

/*
 * The clock stands far in the future and moves only when a test moves it. So no alarm fires by
 * itself: `advance` runs each one when the clock reaches the time that it was set for.
 */
let now = Date.parse("2100-01-01T00:00:00Z");

/** The endpoints of the current test. */
export const watched = new Set<string>();

export function resetClock() {
  watched.clear();
  vi.useFakeTimers({ toFake: ["Date"], now });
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
export const fireAlarm = (id) => runDurableObjectAlarm(stubOf(id));
export const loseAlarm = (id) =>
  runInDurableObject(stubOf(id), (_, state) => state.storage.deleteAlarm());

async function earliestAlarm() {
  const alarms = await Promise.all([...watched].map(async (id) => ({ id, at: await alarmOf(id) })));
  return alarms.filter(({ at }) => at !== null).sort((a, b) => a.at - b.at)[0];
}

/** Lets `ms` pass, running the alarms on the way and those that are re-armed at once. */
export async function advance(ms) {
  const until = now + ms;
  for (let fired = 0; fired < 3000; fired++) {
    const next = await earliestAlarm();
    if (!next || next.at > Math.max(until, now + 1)) return skip(Math.max(0, until - now));
    skip(Math.max(0, next.at - now));
    await fireAlarm(next.id);
  }
  throw new Error("The alarms never came to rest.");
}

export const settle = () => advance(0);

export const cron = () => worker.scheduled(createScheduledController(), env);
