// Measures what history costs in D1 and in the archive, and holds each figure against its target.
import { measureArchived } from "./history/archived.mjs";
import { measureArchiving } from "./history/archiving.mjs";
import { measureBacklog } from "./history/backlog.mjs";
import { measureDelivered } from "./history/delivered.mjs";
import { measureMemory } from "./history/memory.mjs";
import { measureSearch } from "./history/search.mjs";
import { measureSpeed } from "./history/speed.mjs";
import { runScenarios } from "./scenarios.mjs";

const SCENARIOS = {
  delivered: measureDelivered,
  backlog: measureBacklog,
  archived: measureArchived,
  speed: measureSpeed,
  archiving: measureArchiving,
  search: measureSearch,
  memory: measureMemory,
};

await runScenarios(SCENARIOS, {
  // This names another checkout, already built, which `speed` compares this one with.
  against: { type: "string" },
  // With this, `memory` leaves garbage out of the heap's peaks.
  "collect-garbage": { type: "boolean" },
});
