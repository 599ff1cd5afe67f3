import type { Attempt } from "../../contract/deliveries.js";
import type { Endpoint } from "../../contract/endpoints.js";
import type { EndpointId, EventId } from "../../contract/ids.js";
import { iso } from "../../lib/time.js";
import type { CursorPage, CursorQuery } from "../../platform/d1/paging.js";
import { createdRange, type TimeRange } from "../../platform/d1/seq-range.js";
import type { TenantContext } from "../../platform/runtime.js";
import type { DeliveryState } from "../../platform/tables/index.js";
import { isDeleted } from "../../platform/tables/row-states.js";
import { dataOf } from "../../profiles/profile.js";
import { audited, changesBetween } from "../audit/audit.js";
import { countByState } from "../deliveries/lists.sql.js";
import { toAttempt } from "../deliveries/past-urls.sql.js";
import { ALL_STATES } from "../deliveries/states.sql.js";
import { toEndpoint } from "../endpoints/editing.js";
import { endpointsOfTenant } from "../endpoints/endpoints.sql.js";
import * as attempts from "./attempts.sql.js";
import * as events from "./events.sql.js";
import { PAGE_BYTES } from "./polling.sql.js";

/* These operations list an account's endpoints, events and attempts, in either direction. */

export type { AttemptFilter } from "./attempts.sql.js";
export type { EventFilter, EventRecord } from "./events.sql.js";
export {
  browseEvents,
  deliveriesOfEvent,
  findEvent,
  findEventByKey,
  findEvents,
  releaseKeyOf,
} from "./events.sql.js";
export { type CursorPage, type CursorQuery, createdRange, type DeliveryState };

export type AttemptEntry = Omit<attempts.AttemptRow, "attempt" | "pastUrls"> & Attempt;
export type EndpointRecord = Endpoint & { updated_at: string; isDeleted: boolean };

/** Includes deleted endpoints, which are kept for as long as their deliveries. */
export async function endpointRecords(ctx: TenantContext): Promise<EndpointRecord[]> {
  return (await endpointsOfTenant(ctx.shard, ctx.tenantId))
    .filter(({ environment }) => environment === ctx.environment)
    .map((row) => ({
      ...toEndpoint(row),
      updated_at: iso(Math.max(row.createdAt, row.updatedAt ?? 0, row.disabledAt ?? 0)),
      isDeleted: isDeleted(row),
    }));
}

/** Returns each event's `data` as it was published. Withdrawn events are left out. */
export async function readData(ctx: TenantContext, ids: EventId[]): Promise<Map<string, string>> {
  const rows = await events.readBodies(ctx, ids);
  return new Map(rows.map(({ id, body }) => [id, dataOf(body)]));
}

/** Ends a page early if the data of its events would be too much to read at once. */
export function withinPageBytes<Item>(
  page: CursorPage<Item>,
  sizeOf: (item: Item) => number,
): CursorPage<Item> {
  let bytes = 0;
  const data = page.data.filter((item) => {
    const fits = bytes < PAGE_BYTES;
    bytes += sizeOf(item);
    return fits;
  });
  return data.length < page.data.length ? { data, has_more: true } : page;
}

export async function browseAttempts(
  ctx: TenantContext,
  filter: attempts.AttemptFilter,
  query: CursorQuery,
): Promise<CursorPage<AttemptEntry>> {
  const page = await attempts.browseAttempts(ctx, filter, query);
  const data = page.data.map(({ attempt, pastUrls, ...row }) => ({
    ...row,
    ...toAttempt(JSON.parse(attempt), pastUrls),
  }));
  return { ...page, data };
}

export function eraseResponse(
  ctx: TenantContext,
  { deliveryId, number }: AttemptEntry,
): Promise<void> {
  const changes = changesBetween({}, { attempt: number });
  const account = audited(ctx, "delivery.response_erased", deliveryId, changes);
  return attempts.eraseResponse(account, deliveryId, number);
}

/** Counts the endpoint's deliveries by state, for the events that were received in the period. */
export function countDeliveries(
  ctx: TenantContext,
  endpointId: EndpointId,
  period: TimeRange,
): Promise<{ state: DeliveryState; count: number }[]> {
  return countByState(ctx, endpointId, ALL_STATES, period);
}
