import { z } from "zod";
import type { CursorPage, CursorQuery } from "../../features/history/browsing.js";
import { RawText } from "../route.js";

/* An iterator names a place in a list. With `-` before it, it asks for the page that ends there. */

export const PAGING = {
  limit: z.coerce.number<number>().int().min(0).max(250).default(50),
  iterator: z.string().max(300).optional(),
};

export function orderOr(usual: Order): z.ZodDefault<typeof Order> {
  return Order.default(usual);
}

const Order = z.enum(["ascending", "descending"]);
type Order = z.infer<typeof Order>;

export interface Paging {
  limit: number;
  iterator?: string;
  /** Newest first, for a list that has no choice. */
  order?: Order;
}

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

export function walkOf(paging: Paging): CursorQuery {
  return {
    order: (paging.order === "ascending") !== goesBack(paging) ? "asc" : "desc",
    from: paging.iterator?.replace(/^-/, "") || undefined,
    limit: paging.limit,
  };
}

/** Takes a page of a list that is short enough to read whole. */
export function walkThrough<Item>(
  items: Item[],
  placeOf: (item: Item) => string,
  paging: Paging,
): CursorPage<Item> {
  const { order, from, limit } = walkOf(paging);
  const comesAfter = (one: string, other: string): boolean =>
    order === "asc" ? one > other : one < other;
  const beyond = items
    .filter((item) => from === undefined || comesAfter(placeOf(item), from))
    .sort((a, b) => (comesAfter(placeOf(a), placeOf(b)) ? 1 : -1));
  return { data: beyond.slice(0, limit), has_more: beyond.length > limit };
}

/** `render` gives an item's JSON text. */
export function listResponse<Item>(
  paging: Paging,
  { data, has_more, stoppedAt }: CursorPage<Item>,
  placeOf: (item: Item) => string,
  render: (item: Item) => string,
): RawText {
  const places = data.map(placeOf);
  const [near, far] = [places[0], stoppedAt ?? places.at(-1)];
  const [first, last] = goesBack(paging) ? [far, near] : [near, far];
  const items = (goesBack(paging) ? data.toReversed() : data).map(render);
  const rest = { iterator: last ?? null, prevIterator: first && `-${first}`, done: !has_more };
  return new RawText(`{"data":[${items.join(",")}],${JSON.stringify(rest).slice(1)}`);
}
