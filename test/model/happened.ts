/** Counts what has really happened in all the runs, since a step that never comes up proves nothing. */
export const happened = {};
export function note(what, times = 1) {
  happened[what] = (happened[what] ?? 0) + Number(times);
}
