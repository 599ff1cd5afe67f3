import type { Page } from "../../contract/common.js";
import { mergePages, toPage } from "../../platform/d1/paging.js";
import { createdRange } from "../../platform/d1/seq-range.js";
import type { Runtime, TenantContext } from "../../platform/runtime.js";
import { askEveryShard } from "../../platform/shards.js";
import type { LogQuery, SearchTerms } from "./delivery-log.js";
import * as store from "./unmatched.sql.js";

export { type Miss, type MissReason, missesOf, type UnmatchedEvent } from "./unmatched.sql.js";

const MOST_SHOWN = 20;

/** The latest events with one of these names that went to no endpoint, or not to the one that is asked about. */
export async function listUnmatched(
  ctx: TenantContext,
  names: SearchTerms,
  query: Pick<LogQuery, "endpoint_id" | "event_type" | "created_after" | "created_before">,
): Promise<Page<store.UnmatchedEvent>> {
  const narrowing = {
    endpointId: query.endpoint_id,
    type: query.event_type,
    period: createdRange(query),
  };
  const found = await store.findUnmatched(ctx.shard, ctx, {
    ...names,
    ...narrowing,
    limit: MOST_SHOWN + 1,
  });
  return toPage(found, MOST_SHOWN);
}

/** The same across tenants. */
export async function searchUnmatched(
  rt: Runtime,
  names: SearchTerms,
): Promise<Page<store.UnmatchedEvent>> {
  const parts = await askEveryShard(rt, async (shard) => {
    const events = await store.findUnmatched(shard, undefined, { ...names, limit: MOST_SHOWN + 1 });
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
