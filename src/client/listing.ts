import type { Page } from "./types.js";

/** Iterate it for every item, page after page, or call `page()` for the first page alone. */
export interface Listing<Item> extends AsyncIterable<Item> {
  page(): Promise<Page<Item>>;
}

export function listing<Item>(
  readPage: (cursor: { starting_after?: string }) => Promise<Page<Item>>,
  idOf: (item: Item) => string,
): Listing<Item> {
  return {
    page: () => readPage({}),
    async *[Symbol.asyncIterator]() {
      for (let cursor = {}; ; ) {
        const { data, has_more } = await readPage(cursor);
        yield* data;
        const last = data.at(-1);
        if (!has_more || last === undefined) return;
        cursor = { starting_after: idOf(last) };
      }
    },
  };
}
