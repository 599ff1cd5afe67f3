import { afterEach, beforeAll, beforeEach, vi } from "vitest";
import { alarmOf, holdWakes, resetClock } from "./clock.js";
import { watchD1 } from "./d1.js";
import { restoreEnv } from "./env.js";
import { captureLogs, logs } from "./logs.js";
import { mockNetwork } from "./network.js";
import { importEntryOnce, wrapPrototypesOnce } from "./pool.js";

wrapPrototypesOnce();
importEntryOnce();

// The pool looks at the bindings of Durable Objects once, and must see them before a test replaces one.
beforeAll(() => alarmOf("none"));

beforeEach(() => {
  resetClock();
  holdWakes();
  mockNetwork();
  watchD1();
  captureLogs();
});

afterEach(({ task }) => {
  vi.restoreAllMocks();
  // The cause of a 5xx or of a failed step is only in the log.
  const errors = logs.filter((line) => line.includes('"level":"error"'));
  if (task.result?.state === "fail" && errors.length > 0)
    console.error(errors.slice(-3).join("\n"));
  restoreEnv();
});
