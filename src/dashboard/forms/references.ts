import { z } from "zod";
import { Id } from "../../contract/common.js";
import { parse } from "../../contract/parse.js";
import type { SearchTerms } from "../../features/history/delivery-log.js";
import type { Visit } from "../visit.js";
import { field } from "./read.js";

const Search = z.object({ reference: Id.optional() });

/** Reads the search box, which may hold a reference, an event's id or a delivery's id. */
export function readNames(c: Visit): SearchTerms | undefined {
  const { reference: text } = parse(Search, { reference: field(c, "reference") });
  if (!text) return undefined;
  // People write order 1100 as `#1100`, but a reference may also really start with that sign.
  const bare = /^#\s*(\S.*)/.exec(text)?.[1];
  return { references: bare ? [text, bare] : [text], id: text };
}
