import type { Page } from "../../contract/common.js";

/** A cursor names no row, or rows after it have been pruned. */
export class CursorError extends Error {
  constructor(readonly reason: "unknown" | "overtaken") {
    super(`${reason} cursor`);
  }
}

/** Makes a page of rows that were read with `limit + 1`. The spare row shows that there are more. */
export function toPage<Row>(rows: Row[], limit: number): Page<Row> {
  return { data: rows.slice(0, limit), has_more: rows.length > limit };
}

export function mapPage<From, To>(page: Page<From>, map: (item: From) => To): Page<To> {
  return { data: page.data.map(map), has_more: page.has_more };
}

/** Returns the row that `starting_after` names, if it was given. */
export async function findCursor<Row, Id extends string>(
  id: Id | undefined,
  find: (id: Id) => PromiseLike<Row[]>,
): Promise<Row | undefined> {
  if (id === undefined) return undefined;
  const [row] = await find(id);
  if (!row) throw new CursorError("unknown");
  return row;
}

/** Merges several databases' lists into one page, newest first by `key`. A row that two hold comes once. */
export function mergePages<Row extends { id: string }>(
  lists: Row[][],
  key: keyof Row,
  limit: number,
): Page<Row> {
  const rows = [...new Map(lists.flat().map((row) => [row.id, row])).values()];
  rows.sort((a, b) => (a[key] < b[key] ? 1 : -1));
  return toPage(rows, limit);
}

/** Asks for a page of a list that can be read in either direction. */
export interface CursorQuery {
  order: "asc" | "desc";
  /** The page starts just beyond this cursor. */
  from?: string;
  limit: number;
}

/** Holds what a `CursorQuery` found, in the order in which it read. */
export interface CursorPage<Item> extends Page<Item> {
  /** This is set if the scan stopped early to bound its work. The next query starts beyond this cursor. */
  stoppedAt?: string;
}

/**
 * One query of a search scans at most this many rows of one run of an index. Free's 50 queries then cover all
 * that its database holds.
 */
export const LONGEST_SCAN = 40_000;

/** Yields how many rows each query of a search scans. Most searches end in the first, so that one is short. */
export function* scanSizes(): Generator<number, never> {
  for (let rows = 500; ; rows *= 9) yield Math.min(rows, LONGEST_SCAN);
}
