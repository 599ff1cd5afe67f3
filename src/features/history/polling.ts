import type { Page } from "../../contract/common.js";
import type { EventQuery } from "../../contract/events.js";
import type { DeliveryId, EventId } from "../../contract/ids.js";
import { EventGone, notFound } from "../../contract/problem.js";
import { planOf } from "../../platform/plan.js";
import type { TenantContext } from "../../platform/runtime.js";
import { requestBodyOf } from "../../profiles/profile.js";
import {
  type FoundBody,
  findDeliveryBody,
  findEventBody,
  listEventBodies,
  type StoredBody,
} from "./polling.sql.js";

function requireBody(event: FoundBody): StoredBody {
  if (!event) throw notFound("event");
  if (event.isWithdrawn) throw new EventGone();
  return event;
}

export async function getEvent(ctx: TenantContext, id: EventId): Promise<StoredBody> {
  return requireBody(await findEventBody(ctx, id));
}

/** Returns the body that the delivery carries, whose event may be in the archive. */
export async function getDeliveryBody(
  ctx: TenantContext,
  id: DeliveryId,
  { isBatchItem = false } = {},
): Promise<string> {
  const event = requireBody(await findDeliveryBody(ctx, id));
  // An item keeps its envelope, since no header of a batch can name each event.
  return isBatchItem ? event.body : requestBodyOf(event);
}

/** Returns the body that the event's webhooks carry, byte for byte. */
export async function getRequestBody(ctx: TenantContext, id: EventId): Promise<string> {
  return requestBodyOf(await getEvent(ctx, id));
}

export function pollEvents(ctx: TenantContext, query: EventQuery): Promise<Page<StoredBody>> {
  const poller = { ...ctx, keyId: ctx.actor.key_id ?? "admin", pattern: query.type ?? "*" };
  return listEventBodies(poller, query, planOf(ctx.env).expansions);
}
