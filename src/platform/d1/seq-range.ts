import { type SQL, sql } from "drizzle-orm";
import { type AnyAccountRef, inAccount } from "./db.js";

/** Both ends are inclusive, and either may be open. */
export interface TimeRange {
  from?: number;
  to?: number;
}

export interface SeqRange {
  first: SQL;
  last: SQL;
}

export const MAX_SEQ = Number.MAX_SAFE_INTEGER;

/** Turns a range of time into the range of seqs of an account's events, which any index can then use. */
export function seqRange(account: AnyAccountRef, { from, to }: TimeRange): SeqRange {
  const events = sql`SELECT seq FROM events INDEXED BY events_by_time WHERE ${inAccount(account)}`;
  return {
    first:
      from === undefined
        ? sql`0`
        : sql`coalesce((${events} AND received_at >= ${from}
            ORDER BY received_at, seq LIMIT 1), ${MAX_SEQ})`,
    last:
      to === undefined
        ? sql`${MAX_SEQ}`
        : sql`coalesce((${events} AND received_at <= ${to}
            ORDER BY received_at DESC, seq DESC LIMIT 1), 0)`,
  };
}

export function createdRange(query: {
  created_after?: string;
  created_before?: string;
}): TimeRange {
  return {
    from: query.created_after ? Date.parse(query.created_after) + 1 : undefined,
    to: query.created_before ? Date.parse(query.created_before) - 1 : undefined,
  };
}
