// Measures shards, pruning, moves, jobs and backups, and holds each figure against its target.
import { measureIncidents } from "./scale/incidents.mjs";
import { measureMemory } from "./scale/memory.mjs";
import { measureBesideMove, measurePause } from "./scale/moving.mjs";
import { measurePruning } from "./scale/pruning.mjs";
import { measureShards } from "./scale/shards.mjs";
import { runScenarios } from "./scenarios.mjs";

const SCENARIOS = {
  shards: measureShards,
  prune: measurePruning,
  "beside-move": measureBesideMove,
  pause: measurePause,
  incidents: measureIncidents,
  memory: measureMemory,
};

await runScenarios(SCENARIOS);
