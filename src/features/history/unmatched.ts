import type { Page } from "../../contract/common.js";
import { mergePages, toPage } from "../../platform/d1/paging.js";
import { createdRange } from "../../platform/d1/seq-range.js";
import type { Runtime, TenantContext } from "../../platform/runtime.js";
import { askEveryShard } from "../../platform/shards.js";
import type { LogQuery, SearchTerms } from "./delivery-log.js";
import { findUnmatched, type UnmatchedEvent } from "./unmatched.sql.js";

export { type Miss, type MissReason, missesOf, type UnmatchedEvent } from "./unmatched.sql.js";

const MOST_SHOWN = 20;

/** Lists the latest events with one of these names that went to no endpoint, or not to `endpoint_id`. */
export async function listUnmatched(
  ctx: TenantContext,
  names: SearchTerms,
  query: Pick<LogQuery, "endpoint_id" | "event_type" | "created_after" | "created_before">,
): Promise<Page<UnmatchedEvent>> {
  const found = await findUnmatched(ctx.shard, ctx, {
    ...names,
    endpointId: query.endpoint_id,
    type: query.event_type,
    period: createdRange(query),
    limit: MOST_SHOWN + 1,
  });
  return toPage(found, MOST_SHOWN);
}

/** Searches every tenant for unmatched events with one of these names. */
export async function searchUnmatched(
  rt: Runtime,
  names: SearchTerms,
): Promise<Page<UnmatchedEvent>> {
  const parts = await askEveryShard(rt, async (shard) => {
    const events = await findUnmatched(shard, undefined, { ...names, limit: MOST_SHOWN + 1 });
    // A publisher chooses its events' ids, so two accounts may share one.
    return events.map((event) => ({
      id: `${event.tenantId} ${event.environment} ${event.id}`,
      receivedAt: event.receivedAt,
      event,
    }));
  });
  const { data, has_more } = mergePages(parts, "receivedAt", MOST_SHOWN);
  return { data: data.map(({ event }) => event), has_more };
}
