import type { Matched } from "../../contract/jobs.js";
import { fieldProblem, say } from "../../contract/problem.js";
import { SECOND } from "../../lib/time.js";
import type { Shard } from "../../platform/d1/databases.js";
import { findTenants } from "../../platform/d1/tenants.js";
import { planOf } from "../../platform/plan.js";
import type { Runtime } from "../../platform/runtime.js";
import { ANSWER_WITHIN, askShard, listShardNamesInUse } from "../../platform/shards.js";
import { type CountSource, countStep, type Lane, ROWS_PER_STEP } from "./counting.sql.js";
import type { Audience } from "./jobs.sql.js";

/* This file counts what a withdrawal or a recovery would touch, in all the shards of its tenants. */

/** A counter counts what SQL alone can't. It makes a function that takes one shard's next bounded step. */
export type Counter = () => (shard: Shard) => Promise<CounterStep>;

export interface CounterStep {
  matched: number;
  /** The step read at most this many rows of each lane, in this many queries. */
  depth: number;
  queries: number;
  hasMore: boolean;
  /** The step left out something that it could not count. */
  hasGaps?: boolean;
}

export type Countable = CountSource | Counter;

function counterOf(audience: Audience, source: CountSource): Counter {
  return () => {
    let unfinished: Lane[] | undefined;
    return async (shard) => {
      const step = await countStep(shard, audience, source, unfinished);
      unfinished = step.unfinished;
      return { ...step, queries: 1, hasMore: unfinished.length > 0 };
    };
  };
}

export interface Count {
  matched: number;
  /** The count stopped early, and more may match. */
  isPartial: boolean;
}

interface Effort {
  /** No further step is begun after this many ms. */
  time: number;
  /** No further step is begun once this many rows of a lane have been read. */
  rows?: number;
  /** If this is set, a shard that is down or takes longer is left out, instead of failing the count. */
  waitsFor?: number;
}

const EFFORTS = {
  /** A dry run counts exactly, unless that takes about as long as a client will wait. */
  dryRun: { time: 20 * SECOND },
  /** A preview is shown on a page, whose cost must not grow with history. */
  preview: { time: 2 * SECOND, rows: ROWS_PER_STEP },
  /** A starting job needs only an estimate, since it counts exactly as it runs. */
  estimate: { time: SECOND, waitsFor: ANSWER_WITHIN },
} satisfies Record<string, Effort>;

/** This many of the invocation's queries are reserved for the work before and after a count. */
const OTHER_QUERIES = 20;

async function shardsOf(rt: Runtime, { tenantIds }: Audience): Promise<string[]> {
  if (!tenantIds) return listShardNamesInUse(rt);
  const named = await findTenants(rt.directory, tenantIds);
  const unknown = tenantIds.find((id) => !named.some((tenant) => tenant.id === id));
  if (unknown) throw fieldProblem("not_found", "tenant_ids", say.unknownTenant(unknown));
  return [...new Set(named.map(({ shard }) => shard))];
}

export async function countFor(
  rt: Runtime,
  audience: Audience,
  sources: Countable[],
  purpose: keyof typeof EFFORTS,
): Promise<Count> {
  const { time, rows = Infinity, waitsFor }: Effort = EFFORTS[purpose];
  const endsAt = Date.now() + time;
  const names = await shardsOf(rt, audience);
  let spareQueries = planOf(rt.env).queries - OTHER_QUERIES - names.length * sources.length;
  const count = { matched: 0, isPartial: false };

  async function countIn(name: string, source: Countable): Promise<void> {
    const takeStep = (typeof source === "function" ? source : counterOf(audience, source))();
    for (let read = 0; ; ) {
      const step = await askShard(rt.env, name, takeStep, waitsFor);
      count.matched += step.matched;
      read += step.depth;
      count.isPartial ||= step.hasGaps ?? false;
      if (!step.hasMore) return;
      spareQueries -= step.queries;
      if (read >= rows || Date.now() >= endsAt || spareQueries < 0) break;
    }
    count.isPartial = true;
  }

  // A shard runs one query at a time, and one that hangs is waited for once.
  const counting = names.map(async (name) => {
    for (const source of sources) await countIn(name, source);
  });
  if (!waitsFor) await Promise.all(counting);
  const hasGaps = (await Promise.allSettled(counting)).some(({ status }) => status === "rejected");
  return { matched: count.matched, isPartial: count.isPartial || hasGaps };
}

export function toMatched({ matched, isPartial }: Count): Matched {
  return { matched, ...(isPartial && { partial: true }) };
}
