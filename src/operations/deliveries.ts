import type { Page } from "../contract/common.js";
import type { Delivery, RecoverInput, Recovery } from "../contract/deliveries.js";
import type { DeliveryId, EndpointId } from "../contract/ids.js";
import { newId } from "../contract/ids.js";
import { notFound, Problem } from "../contract/problem.js";
import { refreshDispatcher, wakeDispatchers } from "../dispatch/stubs.js";
import { iso, isoOrNull } from "../lib/time.js";
import { rulesOf } from "../profiles/index.js";
import { mapPage } from "../store/paging.js";
import { startRecovery } from "../store/shard/bulk-changes.js";
import * as store from "../store/shard/deliveries.js";
import { STATES_OF, statusOf } from "../store/shard/delivery-states.js";
import { insertEvents } from "../store/shard/publishing.js";
import { limitTenantRate, type TenantContext, targetOf } from "./context.js";
import { requireEndpoint } from "./endpoint-rows.js";
import { render } from "./publishing/render.js";

function toDelivery({
  event_seq,
  state,
  next_attempt_at,
  received_at,
  attempts,
  ...row
}: store.DeliveryRow): Delivery {
  return {
    ...row,
    status: statusOf(state),
    next_attempt_at: isoOrNull(next_attempt_at),
    created_at: iso(received_at),
    attempts: JSON.parse(attempts),
  };
}

export async function getDelivery(ctx: TenantContext, id: DeliveryId): Promise<Delivery> {
  const delivery = await store.findDelivery(ctx.shard, ctx, id);
  if (!delivery) throw notFound("delivery");
  return toDelivery(delivery);
}

export async function listDeliveries(
  ctx: TenantContext,
  filter: store.DeliveryFilter,
): Promise<Page<Delivery>> {
  return mapPage(await store.listDeliveries(ctx.shard, ctx, filter), toDelivery);
}

export async function sendTest(ctx: TenantContext, endpointId: EndpointId): Promise<Delivery> {
  await requireEndpoint(ctx, endpointId);
  await limitTenantRate(ctx, "tests");
  const type = rulesOf(ctx.tenant).profile.testEventType;
  const draft = { type, data: JSON.stringify({ endpoint_id: endpointId }) };
  const event = await render(ctx, draft, { requestId: ctx.requestId, generatedId: newId("evt") });
  const [created] = (
    await insertEvents(ctx.shard, { events: [event], extraKeys: [] }, endpointId)
  ).flat();
  if (!created) throw notFound("endpoint");
  const delivery = await getDelivery(ctx, created.id);
  ctx.defer(wakeDispatchers(ctx.env, [targetOf(ctx, endpointId)]));
  return delivery;
}

export async function resendDelivery(ctx: TenantContext, id: DeliveryId): Promise<Delivery> {
  await limitTenantRate(ctx, "resends");
  const { delivery, changed } = await store.requeueDelivery(ctx.shard, ctx, id);
  if (!delivery) throw notFound("delivery");
  if (!changed) throw new Problem("conflict", "This delivery's endpoint was deleted.");
  // It may be waiting in the page being sent, and would then leave twice.
  ctx.defer(wakeDispatchers(ctx.env, [targetOf(ctx, delivery.endpoint_id)], { how: "refresh" }));
  return toDelivery(delivery);
}

export async function cancelDelivery(ctx: TenantContext, id: DeliveryId): Promise<Delivery> {
  const { delivery } = await store.cancelDelivery(ctx.shard, ctx, id);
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

export async function recoverDeliveries(
  ctx: TenantContext,
  endpointId: EndpointId,
  { since, until, statuses }: RecoverInput,
): Promise<Recovery> {
  await requireEndpoint(ctx, endpointId);
  await limitTenantRate(ctx, "recoveries");
  // A delivery that awaits its first attempt has nothing to gain.
  const states = [...new Set(statuses)].flatMap((status) =>
    STATES_OF[status].filter((state) => state !== "queued" && state !== "test"),
  );
  const range = { from: Date.parse(since), to: until ? Date.parse(until) : undefined };
  const done = await startRecovery(ctx.shard, ctx, endpointId, states, range);
  ctx.defer(wakeDispatchers(ctx.env, [targetOf(ctx, endpointId)]));
  return { endpoint_id: endpointId, done };
}
