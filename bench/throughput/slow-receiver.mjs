import { atLeast } from "../figures.mjs";
import * as bullmq from "../senders/bullmq.mjs";
import * as recado from "../senders/recado.mjs";
import { SLOW_MS } from "../sink.mjs";
import { throughputAfresh, WORKLOADS } from "../speed.mjs";
import { inTurns, spreadOf } from "../turns.mjs";

const LEAST_SHARE = 0.9;

/** Sends to one endpoint that takes `SLOW_MS` to answer, and has `perRoundTrip` events open at most. */
async function measure(sink, name, starters, settings, perRoundTrip) {
  const workload = { ...WORKLOADS.batch, path: "slow", settings };
  const rounds = await inTurns(starters, (start) => throughputAfresh(sink, start, workload));
  const figures = Object.fromEntries(
    Object.keys(starters).map((sender) => [sender, spreadOf(rounds, (round) => round[sender])]),
  );
  const share = figures.recado.median / ((perRoundTrip * 1000) / SLOW_MS);
  return { figures, targets: { [`${name}_vs_round_trip`]: atLeast(LEAST_SHARE, share) } };
}

export function measureInFlight({ sink }) {
  const starters = { recado: recado.start, bullmq: bullmq.start };
  return measure(sink, "in_flight", starters, { max_in_flight: 64 }, 64);
}

export function measureBatches({ sink }) {
  return measure(sink, "batches", { recado: recado.start }, { batch: { max_events: 100 } }, 100);
}
