/** Counts the characters that must be added, removed or replaced to turn `from` into `to`. */
function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (const [line, character] of [...from].entries()) {
    const next = [line + 1];
    for (let at = 0; at < to.length; at++) {
      const replace = (row[at] as number) + Number(character !== to[at]);
      next.push(Math.min(replace, (row[at + 1] as number) + 1, (next[at] as number) + 1));
    }
    row = next;
  }
  return row[to.length] as number;
}

const MOST_EDITS = 3;

/** Returns the candidate of which `typed` is most likely a misspelling, if any is close. */
export function nearest(typed: string, candidates: string[]): string | undefined {
  const most = Math.min(MOST_EDITS, typed.length / 3);
  return candidates
    .filter((text) => Math.abs(text.length - typed.length) <= most)
    .map((text) => ({ text, edits: editDistance(typed.toLowerCase(), text.toLowerCase()) }))
    .filter(({ edits }) => edits <= most)
    .sort((a, b) => a.edits - b.edits)[0]?.text;
}
