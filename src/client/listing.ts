import type { Page } from "./types.js";

/** Iterate a listing to get every item of every page, or call `page()` for the first page alone. */
export interface Listing<Item, ItsPage = Page<Item>> extends AsyncIterable<Item> {
  page(): Promise<ItsPage>;
}

export function listing<Item, ItsPage extends Page<Item> = Page<Item>>(
  readPage: (cursor: { starting_after?: string }) => Promise<ItsPage>,
  idOf: (item: Item) => string,
): Listing<Item, ItsPage> {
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
