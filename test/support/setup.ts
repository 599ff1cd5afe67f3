import { afterEach, beforeEach, vi } from "vitest";
import { holdWakes, resetClock } from "./clock.js";
import { watchD1 } from "./d1.js";
import { restoreEnv } from "./env.js";
import { captureLogs } from "./logs.js";
import { mockNetwork } from "./network.js";

beforeEach(() => {
  resetClock();
  holdWakes();
  mockNetwork();
  watchD1();
  captureLogs();
});

afterEach(() => {
  vi.restoreAllMocks();
  restoreEnv();
});
