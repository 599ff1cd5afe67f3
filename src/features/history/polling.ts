import type { Page } from "../../contract/common.js";
import type { EventQuery } from "../../contract/events.js";
import type { EventId } from "../../contract/ids.js";
import { EventGone, notFound } from "../../contract/problem.js";
import type { TenantContext } from "../../platform/runtime.js";
import { requestBodyOf } from "../../profiles/profile.js";
import { findEventBody, listEventBodies, type StoredBody } from "./polling.sql.js";

export async function getEvent(ctx: TenantContext, id: EventId): Promise<StoredBody> {
  const event = await findEventBody(ctx, id);
  if (!event) throw notFound("event");
  if (event.body === "") throw new EventGone();
  return event;
}

/** Returns the body that the event's webhooks carry, byte for byte. */
export async function getRequestBody(ctx: TenantContext, id: EventId): Promise<string> {
  return requestBodyOf(await getEvent(ctx, id));
}

export function pollEvents(ctx: TenantContext, query: EventQuery): Promise<Page<StoredBody>> {
  const poller = { ...ctx, keyId: ctx.actor.key_id ?? "admin", pattern: query.type ?? "*" };
  return listEventBodies(poller, query);
}
