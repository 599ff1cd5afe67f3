import type { Environment, Page } from "../../contract/common.js";
import type { Delivery } from "../../contract/deliveries.js";
import type { Endpoint } from "../../contract/endpoints.js";
import type { DeliveryId, EventId, TenantId } from "../../contract/ids.js";
import { notFound } from "../../contract/problem.js";
import type { Shard } from "../../platform/d1/databases.js";
import { mergePages, toPage } from "../../platform/d1/paging.js";
import type { Env } from "../../platform/env.js";
import type { Runtime, TenantContext } from "../../platform/runtime.js";
import { askEveryShard } from "../../platform/shards.js";
import { toDelivery } from "../deliveries/deliveries.js";
import { type DeliveryRow, findDelivery, findDeliveryAhead } from "../deliveries/deliveries.sql.js";
import * as lists from "../deliveries/lists.sql.js";
import { PENDING_STATES } from "../deliveries/states.sql.js";
import { type Traits, traitFilter, traitsOf, traitsOfArchived } from "../deliveries/traits.sql.js";
import {
  type DisplayFilter,
  type DisplayState,
  displayStateOf,
  isUnderFilter,
} from "./display-states.js";
import { readSituations, type Situation } from "./situations.js";

/* These operations read deliveries as the dashboard shows them, each with its display state. */

export interface LoggedDelivery extends Delivery {
  displayState: DisplayState;
  traits: Traits;
  isInFlight: boolean;
  /** A pending delivery comes with its endpoint's situation. */
  situation?: Situation;
}

function toLogged(row: DeliveryRow, situations: Situation[]): LoggedDelivery {
  const traits = traitsOf(row.state, row.trait_code);
  const situation = situations.find(({ id }) => id === row.endpoint_id);
  const isInFlight = situation?.inFlight.includes(row.id) ?? false;
  const displayState = displayStateOf(traits, situation, isInFlight);
  return { ...toDelivery(row), displayState, traits, isInFlight, situation };
}

/** Gives a delivery of the archive the display state that it had when it was archived. */
export function asArchived(delivery: Delivery): LoggedDelivery {
  const traits = traitsOfArchived(delivery);
  const displayState = displayStateOf(traits, undefined, false);
  return { ...delivery, displayState, traits, isInFlight: false };
}

function situationsFor(
  where: { env: Env; shard: Shard },
  rows: DeliveryRow[],
): Promise<Situation[]> {
  const pending = rows.filter(({ state }) => PENDING_STATES.includes(state));
  return readSituations(where, [...new Set(pending.map((row) => row.endpoint_id))]);
}

export interface FollowedDelivery extends LoggedDelivery {
  /** Under strict order, this is the delivery that must end first. */
  heldUpBy?: Delivery;
}

export async function followDelivery(
  ctx: TenantContext,
  id: DeliveryId,
  endpoints: Endpoint[],
): Promise<FollowedDelivery> {
  const first = await findDelivery(ctx, id);
  if (!first) throw notFound("delivery");
  if (first.state === "delivered" || first.state === "exhausted") return toLogged(first, []);
  // A delivery that was canceled too late is in flight too, and its outcome may be stored while we ask.
  const situations = await readSituations(ctx, [first.endpoint_id]);
  const row = (await findDelivery(ctx, id)) ?? first;
  const isStrict = endpoints.find(({ id }) => id === row.endpoint_id)?.ordering === "strict";
  const ahead = isStrict ? await findDeliveryAhead(ctx, row) : undefined;
  const hasOutcome = row.attempt_count > first.attempt_count;
  const current = hasOutcome ? situations.map((old) => ({ ...old, inFlight: [] })) : situations;
  return { ...toLogged(row, current), heldUpBy: ahead && toDelivery(ahead) };
}

/** Holds the ways in which a search text may name deliveries. */
export interface SearchTerms {
  references: string[];
  /** This may be an event's id or a delivery's. */
  id: string;
}

type NameFilter = Pick<lists.DeliveryFilter, "reference" | "event_id" | "id">;

function filtersFor({ references, id }: SearchTerms): NameFilter[] {
  const byReference = references.map((reference) => ({ reference }));
  return [...byReference, { event_id: id as EventId }, { id: id as DeliveryId }];
}

export type LogQuery = Omit<lists.DeliveryFilter, "id" | "reference" | "statuses" | "traits"> & {
  displayState?: DisplayFilter;
  names?: SearchTerms;
};

export interface LogPage<Item = LoggedDelivery> extends lists.DeliveryPage<Item> {
  /** Before this time, the page leaves out any delivery that arrived but whose resend failed. */
  resendsCheckedBackTo?: number;
}

/**
 * A delivery that arrived but whose resend failed has to be looked for among all the failures. After a long
 * outage that scan stops early, and the rest of the page then comes from the index of delivered ones.
 */
async function fillWithDelivered(
  ctx: TenantContext,
  filter: lists.DeliveryFilter,
  page: lists.DeliveryPage,
): Promise<LogPage<DeliveryRow>> {
  const { data, stoppedAt } = page;
  if (!stoppedAt || filter.event_type || data.length === filter.limit) return page;
  const rest = await lists.listDeliveries(ctx, {
    ...filter,
    statuses: ["delivered"],
    starting_after: stoppedAt.id,
    limit: filter.limit - data.length,
  });
  if (rest.data.length === 0) return page;
  const resendsCheckedBackTo = stoppedAt.receivedAt;
  return { data: [...data, ...rest.data], has_more: rest.has_more, resendsCheckedBackTo };
}

async function listNamed(
  ctx: TenantContext,
  filter: lists.DeliveryFilter,
  names: SearchTerms,
): Promise<lists.DeliveryPage> {
  const pages = await Promise.all(
    filtersFor(names).map((named) => lists.listDeliveries(ctx, { ...filter, ...named })),
  );
  const rows = new Map(pages.flatMap(({ data }) => data).map((row) => [row.id, row]));
  const newestFirst = [...rows.values()].sort(
    (a, b) => b.event_seq - a.event_seq || (a.endpoint_id < b.endpoint_id ? 1 : -1),
  );
  const { data, has_more } = toPage(newestFirst, filter.limit);
  return { data, has_more: has_more || pages.some((page) => page.has_more) };
}

export async function listLog(
  ctx: TenantContext,
  { displayState, names, ...query }: LogQuery,
): Promise<LogPage> {
  // The same situations choose the rows and give them their badges, so that the two can't disagree.
  const all = displayState && (await readSituations(ctx, ctx));
  const traits =
    all &&
    traitFilter(
      all.filter(({ id }) => id === (query.endpoint_id ?? id)),
      (traits, situation, isInFlight) =>
        isUnderFilter(displayState, displayStateOf(traits, situation, isInFlight), traits),
    );
  const filter = { ...query, traits };
  const found = await (names ? listNamed(ctx, filter, names) : lists.listDeliveries(ctx, filter));
  const page = displayState === "delivered" ? await fillWithDelivered(ctx, query, found) : found;
  const situations = all ?? (await situationsFor(ctx, page.data));
  return { ...page, data: page.data.map((row) => toLogged(row, situations)) };
}

export interface FoundDelivery extends LoggedDelivery {
  tenantId: TenantId;
  environment: Environment;
  endpointUrl: string;
  isTenantDeleting: boolean;
}

/** Searches every tenant's deliveries, newest first. */
export async function searchLog(
  rt: Runtime,
  names: SearchTerms,
  page: { limit: number; starting_after?: string },
): Promise<Page<FoundDelivery>> {
  const parts = await askEveryShard(rt, async (shard) => {
    const found = await Promise.all(
      filtersFor(names).map((named) => lists.searchDeliveries(shard, { ...page, ...named })),
    );
    const situations = await situationsFor({ env: rt.env, shard }, found.flat());
    return found.flat().map((row) => ({
      ...toLogged(row, situations),
      tenantId: row.tenant_id,
      environment: row.environment,
      endpointUrl: row.endpoint_url,
      isTenantDeleting: Boolean(row.is_tenant_deleting),
    }));
  });
  return mergePages(parts, "id", page.limit);
}
