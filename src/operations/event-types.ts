import type { Deleted, Page, PageQuery } from "../contract/common.js";
import type { EventType, EventTypeInput } from "../contract/event-types.js";
import { NOTICE_TYPES } from "../contract/notices.js";
import { notFound } from "../contract/problem.js";
import { OPERATOR } from "../contract/tenants.js";
import { defaultProfile } from "../env.js";
import { PROFILES } from "../profiles/index.js";
import * as store from "../store/directory/event-types.js";
import { toPage } from "../store/paging.js";
import type { TenantRow } from "../store/schema.js";
import { auditedDirectory, changesBetween } from "./audit.js";
import type { Runtime } from "./context.js";

/** The types that a tenant may expect, by name. The operator's words replace the profile's. */
export async function catalogOf(rt: Runtime, tenant: TenantRow | null): Promise<EventType[]> {
  const isOperator = tenant?.id === OPERATOR;
  const profile = PROFILES[tenant?.profile ?? defaultProfile(rt.env)];
  const builtIn = Object.entries(isOperator ? NOTICE_TYPES : profile.eventTypes).map(
    ([name, description]): EventType => ({ name, description, example: null }),
  );
  const own = isOperator ? [] : await store.listEventTypes(rt.directory);
  const byName = new Map([...builtIn, ...own].map((type) => [type.name, type]));
  return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function listEventTypes(
  rt: Runtime,
  tenant: TenantRow | null,
  { limit, starting_after = "" }: PageQuery,
): Promise<Page<EventType>> {
  const catalog = await catalogOf(rt, tenant);
  return toPage(
    catalog.filter((type) => type.name > starting_after),
    limit,
  );
}

export async function putEventType(
  rt: Runtime,
  name: string,
  input: EventTypeInput,
): Promise<EventType> {
  const type = { name, description: input.description, example: input.example ?? null };
  const before = (await store.listEventTypes(rt.directory)).find((one) => one.name === name);
  await store.putEventType(
    auditedDirectory(rt, "event_type.saved", name, changesBetween(before ?? {}, type)),
    type,
  );
  return type;
}

export async function deleteEventType(rt: Runtime, name: string): Promise<Deleted> {
  if (!(await store.deleteEventType(auditedDirectory(rt, "event_type.deleted", name), name)))
    throw notFound("event type of the operator's");
  return { id: name, deleted: true };
}
