import { percentile } from "../figures.mjs";
import { scratchFolder } from "../scratch.mjs";
import { throughput } from "../speed.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 3);

/** Returns each sender's deliveries a second in each round. They start afresh, and take turns at going first. */
export async function inTurns(sink, starters, workload) {
  const turns = Object.entries(starters);
  const rounds = [];
  for (; rounds.length < ROUNDS; turns.reverse()) {
    const round = {};
    for (const [name, start] of turns) {
      const sender = await start(scratchFolder());
      round[name] = await throughput(sink, sender, workload).finally(sender.stop);
    }
    rounds.push(round);
  }
  return rounds;
}

export function spreadOf(rounds, read) {
  const values = rounds.map(read);
  const [lowest, highest] = [Math.min(...values), Math.max(...values)];
  return { median: percentile(values, 0.5), lowest, highest };
}
