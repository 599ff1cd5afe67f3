import type { Page } from "../contract/common.js";
import type { EventQuery } from "../contract/events.js";
import type { EventId } from "../contract/ids.js";
import { EventGone, notFound } from "../contract/problem.js";
import { findEventBody, listEventBodies } from "../store/shard/events.js";
import type { TenantContext } from "./context.js";

/** The body that the event's webhooks carry, byte for byte. */
export async function getEventBody(ctx: TenantContext, id: EventId): Promise<string> {
  const body = await findEventBody(ctx.shard, ctx, id);
  if (body === undefined) throw notFound("event");
  if (body === "") throw new EventGone();
  return body;
}

export function pollEvents(ctx: TenantContext, query: EventQuery): Promise<Page<string>> {
  return listEventBodies(ctx.shard, { ...ctx, keyId: ctx.actor.key_id ?? "admin" }, query);
}
