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

interface CursorPage<Item> extends Page<Item> {
  next_cursor: string | null;
}

/** A page of such a listing may be empty while more follow. */
export type CursorListing<Item> = Listing<Item, CursorPage<Item>>;

type ReadAt<Answer> = (position: { cursor?: string }) => Promise<Answer>;

/** Yields each answer of a route that is repeated with its `next_cursor`. */
export async function* followCursor<Answer extends { next_cursor: string | null }>(
  read: ReadAt<Answer>,
): AsyncGenerator<Answer> {
  for (let position = {}; ; ) {
    const answer = await read(position);
    yield answer;
    if (!answer.next_cursor) return;
    position = { cursor: answer.next_cursor };
  }
}

export function cursorListing<Item>(readPage: ReadAt<CursorPage<Item>>): CursorListing<Item> {
  return {
    page: () => readPage({}),
    async *[Symbol.asyncIterator]() {
      for await (const { data } of followCursor(readPage)) yield* data;
    },
  };
}
