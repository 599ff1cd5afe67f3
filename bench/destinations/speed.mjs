import { workloadOf } from "../scripts/speed.mjs";
import * as recado from "../senders/recado.mjs";
import { throughputAfresh } from "../speed.mjs";
import { spreadOf } from "../turns.mjs";

/** Returns the events a second that one endpoint gets. Throws unless every event arrives. */
export const speedOf = (sink, scale, settings) =>
  throughputAfresh(sink, recado.start, { ...workloadOf("batch", scale), settings });

/** Returns each contender's speed, and its share of the speed of `plain` in the same round. */
export function besidePlain(rounds) {
  const figures = {};
  for (const name of Object.keys(rounds[0])) {
    figures[`${name}_per_second`] = spreadOf(rounds, (round) => round[name]);
    if (name !== "plain")
      figures[`${name}_vs_plain`] = spreadOf(rounds, (round) => round[name] / round.plain);
  }
  return figures;
}
