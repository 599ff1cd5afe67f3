/** Divides items, in order, into lists of at most `limit` by `sizeOf`. A larger item gets a list to itself. */
export function chunksOf<Item>(
  items: Item[],
  limit: number,
  sizeOf: (item: Item) => number,
): Item[][] {
  const chunks: Item[][] = [];
  let used = Infinity;
  for (const item of items) {
    const size = sizeOf(item);
    if (used + size > limit) {
      chunks.push([]);
      used = 0;
    }
    chunks.at(-1)?.push(item);
    used += size;
  }
  return chunks;
}
