import { atLeast } from "../figures.mjs";
import * as ceiling from "../senders/ceiling.mjs";
import * as recado from "../senders/recado.mjs";
import { throughputAfresh, WORKLOADS } from "../speed.mjs";
import { inTurns, spreadOf } from "../turns.mjs";

/** Compares a receiver that answers at once with the ceiling, and with `against` with that checkout. */
export async function measureInstant({ sink, against }) {
  const starters = { here: recado.start, ceiling: ceiling.start };
  if (against)
    starters.there = async (dataDir) => recado.start(dataDir, {}, await recado.starterOf(against));
  const figures = {};
  for (const name of ["batch", "fanout"]) {
    const rounds = await inTurns(starters, (start) =>
      throughputAfresh(sink, start, WORKLOADS[name]),
    );
    const add = (figure, read) => {
      figures[`${name}_${figure}`] = spreadOf(rounds, read);
    };
    add("per_second", ({ here }) => here);
    add("vs_ceiling", (round) => round.here / round.ceiling);
    if (against) add("vs_other_checkout", ({ here, there }) => here / there);
  }
  const targets = { batch_vs_ceiling: atLeast(0.7, figures.batch_vs_ceiling.median) };
  if (against)
    targets.fanout_vs_other_checkout = atLeast(1, figures.fanout_vs_other_checkout.median);
  return { figures, targets };
}
