import { z } from "zod";
import type { CursorPage, CursorQuery } from "../../features/history/browsing.js";
import { RawText } from "../route.js";

/* An iterator is Svix's cursor. With `-` before it, it asks for the page that ends there. */

export const PAGING = {
  limit: z.coerce.number<number>().int().min(0).max(250).default(50),
  iterator: z.string().max(300).optional(),
};

export const Order = z.enum(["ascending", "descending"]);

export interface Paging {
  limit: number;
  iterator?: string;
  /** A list that offers no choice of order is newest first. */
  order?: z.infer<typeof Order>;
}

export const idOf = ({ id }: { id: string }): string => id;

export function listOf(item: z.ZodType): z.ZodType {
  return z.object({
    data: z.array(item),
    iterator: z.string().nullable(),
    prevIterator: z.string().optional(),
    done: z.boolean(),
  });
}

function goesBack({ iterator }: Paging): boolean {
  return iterator?.startsWith("-") ?? false;
}

export function cursorQueryOf(paging: Paging): CursorQuery {
  return {
    order: (paging.order === "ascending") !== goesBack(paging) ? "asc" : "desc",
    from: paging.iterator?.replace(/^-/, "") || undefined,
    limit: paging.limit,
  };
}

/** `render` gives an item's JSON text. */
export function listResponse<Item>(
  paging: Paging,
  { data, has_more, stoppedAt }: CursorPage<Item>,
  cursorOf: (item: Item) => string,
  render: (item: Item) => string,
): RawText {
  const cursors = data.map(cursorOf);
  const [near, far] = [cursors[0], stoppedAt ?? cursors.at(-1)];
  const [first, last] = goesBack(paging) ? [far, near] : [near, far];
  const items = (goesBack(paging) ? data.toReversed() : data).map(render);
  const rest = { iterator: last ?? null, prevIterator: first && `-${first}`, done: !has_more };
  return new RawText(`{"data":[${items.join(",")}],${JSON.stringify(rest).slice(1)}`);
}

/** Answers with one page of a list that is short enough to read whole. */
export function wholeListResponse<Item>(
  paging: Paging,
  items: Item[],
  cursorOf: (item: Item) => string,
  render: (item: Item) => string = (item) => JSON.stringify(item),
): RawText {
  const { order, from, limit } = cursorQueryOf(paging);
  const comesAfter = (a: string, b: string): boolean => (order === "asc" ? a > b : a < b);
  const beyond = items
    .filter((item) => from === undefined || comesAfter(cursorOf(item), from))
    .sort((a, b) => (comesAfter(cursorOf(a), cursorOf(b)) ? 1 : -1));
  const page = { data: beyond.slice(0, limit), has_more: beyond.length > limit };
  return listResponse(paging, page, cursorOf, render);
}
