/* A search matches names as people type them: in any order, and without case, accents or apostrophes. */

function fold(text: string): string {
  // The apostrophes go first, since decomposing would turn ´ into a space.
  return text
    .replace(/['’‘ʼ´`]/g, "")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase();
}

export function searchWords(query: string): string[] {
  return fold(query).split(/\s+/).filter(Boolean);
}

export function hasEveryWord(text: string, words: string[]): boolean {
  const folded = fold(text);
  return words.every((word) => folded.includes(word));
}
