import type { Page } from "../contract/common.js";
import type { AdminDelivery, AdminDeliveryQuery, Delivery } from "../contract/deliveries.js";
import type { Endpoint } from "../contract/endpoints.js";
import type { DeliveryId, EndpointId, EventId } from "../contract/ids.js";
import { notFound, Problem } from "../contract/problem.js";
import { callDispatcher, refreshDispatcher, wakeDispatchers } from "../dispatch/stubs.js";
import { causeOf, log } from "../lib/log.js";
import { iso, isoOrNull } from "../lib/time.js";
import { mapPage, mergePages, toPage } from "../store/paging.js";
import * as store from "../store/shard/deliveries.js";
import { statusOf } from "../store/shard/delivery-states.js";
import { type StoredAttempt, toAttempt } from "../store/shard/past-urls.js";
import { auditedShard, changesBetween } from "./audit.js";
import type { Runtime } from "./context.js";
import { limitTenantRate, type TenantContext, targetOf } from "./context.js";
import { askEveryShard } from "./shards.js";

function toDelivery({
  event_seq,
  state,
  next_attempt_at,
  received_at,
  attempts,
  past_urls,
  is_withdrawn,
  ...row
}: store.DeliveryRow): Delivery {
  return {
    ...row,
    status: statusOf(state),
    withdrawn: Boolean(is_withdrawn),
    next_attempt_at: isoOrNull(next_attempt_at),
    created_at: iso(received_at),
    attempts: JSON.parse(attempts).map((one: StoredAttempt) => toAttempt(one, past_urls)),
  };
}

export async function getDelivery(ctx: TenantContext, id: DeliveryId): Promise<Delivery> {
  const delivery = await store.findDelivery(ctx.shard, ctx, id);
  if (!delivery) throw notFound("delivery");
  return toDelivery(delivery);
}

/** A delivery, with what its own row doesn't tell. */
export interface DeliveryProgress {
  delivery: Delivery;
  /** It was canceled too late: its request has left, and the outcome is still to come. */
  hasLeft: boolean;
  /** The delivery that must end first, under strict order. */
  heldUpBy?: Delivery;
  /** It is a pending test, which leaves even while its endpoint is disabled. */
  isTest?: boolean;
}

/** A dispatcher that can't be reached must not keep the log from being read. */
function isSending({ env }: Runtime, { id, endpoint_id }: store.DeliveryRow): Promise<boolean> {
  return callDispatcher(env, endpoint_id, async (stub) => stub.isSending(id)).catch((error) => {
    log("warn", "dispatcher.unreachable", { endpoint_id, cause: causeOf(error) });
    return false;
  });
}

export async function followDelivery(
  ctx: TenantContext,
  id: DeliveryId,
  endpoints: Endpoint[],
): Promise<DeliveryProgress> {
  const row = await store.findDelivery(ctx.shard, ctx, id);
  if (!row) throw notFound("delivery");
  if (row.state === "canceled") {
    const hasLeft = await isSending(ctx, row);
    // Its outcome may have been stored since the row was read.
    const delivery = await getDelivery(ctx, id);
    return { delivery, hasLeft: hasLeft && delivery.status === "canceled" };
  }
  const isStrict = endpoints.find((one) => one.id === row.endpoint_id)?.ordering === "strict";
  const ahead = isStrict ? await store.findDeliveryAhead(ctx.shard, ctx, row) : undefined;
  return {
    delivery: toDelivery(row),
    hasLeft: false,
    heldUpBy: ahead && toDelivery(ahead),
    isTest: row.state === "test",
  };
}

/** Further filters widen the list. They must have the first one's page, and no event in common. */
export async function listDeliveries(
  ctx: TenantContext,
  ...filters: [store.DeliveryFilter, ...store.DeliveryFilter[]]
): Promise<Page<Delivery>> {
  const pages = await Promise.all(filters.map((one) => store.listDeliveries(ctx.shard, ctx, one)));
  const rows = pages.flatMap(({ data }) => data).sort((a, b) => b.event_seq - a.event_seq);
  const { data, has_more } = toPage(rows, filters[0].limit);
  return { data: data.map(toDelivery), has_more: has_more || pages.some((one) => one.has_more) };
}

function withdrawn(): Problem {
  return new Problem(
    "event_withdrawn",
    "This delivery's event was withdrawn, and can't be sent again.",
  );
}

export async function resendDelivery(ctx: TenantContext, id: DeliveryId): Promise<Delivery> {
  await limitTenantRate(ctx, "resends");
  const { delivery, changed } = await store.requeueDelivery(
    auditedShard(ctx, "delivery.resent", id),
    ctx,
    id,
  );
  if (!delivery) throw notFound("delivery");
  if (delivery.is_withdrawn) throw withdrawn();
  if (!changed) throw new Problem("conflict", "This delivery's endpoint was deleted.");
  // It may be waiting in the page being sent, and would then leave twice.
  ctx.defer(wakeDispatchers(ctx.env, [targetOf(ctx, delivery.endpoint_id)], { how: "refresh" }));
  return toDelivery(delivery);
}

/** Resends an event that exists to an endpoint that exists, or sends it there for the first time. */
export async function sendEventTo(
  ctx: TenantContext,
  event_id: EventId,
  endpoint_id: EndpointId,
): Promise<void> {
  const find = async (): Promise<Delivery | undefined> =>
    (await listDeliveries(ctx, { event_id, endpoint_id, limit: 1 })).data[0];
  const known = await find();
  if (known) return void (await resendDelivery(ctx, known.id));
  await limitTenantRate(ctx, "resends");
  const shard = auditedShard(ctx, "delivery.resent", event_id, changesBetween({}, { endpoint_id }));
  if (!(await store.insertDelivery(shard, ctx, event_id, endpoint_id)) && !(await find()))
    throw withdrawn();
  ctx.defer(wakeDispatchers(ctx.env, [targetOf(ctx, endpoint_id)], { how: "refresh" }));
}

export async function cancelDelivery(ctx: TenantContext, id: DeliveryId): Promise<Delivery> {
  const { delivery } = await store.cancelDelivery(
    auditedShard(ctx, "delivery.canceled", id),
    ctx,
    id,
  );
  if (!delivery) throw notFound("delivery");
  if (delivery.state !== "canceled") {
    throw new Problem(
      "conflict",
      `This delivery is ${statusOf(delivery.state)}; only a pending one can be canceled.`,
    );
  }
  await refreshDispatcher(ctx.env, targetOf(ctx, delivery.endpoint_id));
  return toDelivery(delivery);
}

/** Finds what any of the queries matches. They must all have the first one's page. */
export async function searchDeliveries(
  rt: Runtime,
  ...queries: [AdminDeliveryQuery, ...AdminDeliveryQuery[]]
): Promise<Page<AdminDelivery>> {
  const lists = await askEveryShard(rt, (shard) =>
    Promise.all(queries.map((query) => store.searchDeliveries(shard, query))),
  );
  return mapPage(mergePages(lists.flat(), "id", queries[0].limit), (row) => ({
    ...toDelivery(row),
    tenant_id: row.tenant_id,
    environment: row.environment,
  }));
}
