import type { ArchivedEvent, ArchiveQuery, ArchiveResendInput } from "../../contract/archive.js";
import type { Delivery } from "../../contract/deliveries.js";
import { type EventId, timeInId } from "../../contract/ids.js";
import { fieldProblem, notFound, Problem, say } from "../../contract/problem.js";
import { utf8 } from "../../lib/bytes.js";
import { DAY, HOUR } from "../../lib/time.js";
import { compressBodies } from "../../platform/bodies.js";
import { statusAt } from "../../platform/d1/capacity.js";
import { failedGuard } from "../../platform/d1/guards.js";
import { createdRange, MAX_SEQ } from "../../platform/d1/seq-range.js";
import { wakeDispatchers } from "../../platform/dispatchers.js";
import { limitTenantRate, type TenantContext, targetOf } from "../../platform/runtime.js";
import { rulesOf } from "../../profiles/index.js";
import { audited, changesBetween } from "../audit/audit.js";
import { toDelivery } from "../deliveries/deliveries.js";
import { requireEndpoint } from "../endpoints/editing.js";
import { type ArchiveFilter, type Names, readPeriod } from "./finding.sql.js";
import { oldestTimeKept, type SearchOptions, type SearchPage, searchSegments } from "./search.js";
import { queueStandIn } from "./stand-ins.sql.js";

/** Each further try means that a withdrawal rewrote the event's segment meanwhile. */
const RESEND_TRIES = 3;
/** A resend has no cursor to go on from, and one second's events can fill many segments. */
const RESEND_OPENINGS = 32;

/** Holds an archived event, with its envelope as text, byte for byte. */
export type ArchivedItem = Omit<ArchivedEvent, "event"> & { body: string };

export interface ArchivedItems {
  data: ArchivedItem[];
  next: SearchPage["next"];
}

/** If the archive is too long for one step to reach an id that tells its time, the search goes straight there. */
async function search(
  ctx: TenantContext,
  filter: ArchiveFilter,
  options: SearchOptions,
): Promise<SearchPage> {
  const page = await searchSegments(ctx, filter, options);
  const time = timeInId(filter.names?.find(({ id }) => id)?.id ?? "");
  if (time === null || options.cursor || page.found.length > 0 || !page.next) return page;
  const from = Math.max(time, filter.from ?? 0);
  const to = Math.min(time + HOUR, filter.to ?? MAX_SEQ);
  const direct = await searchSegments(ctx, { ...filter, from, to }, options);
  return direct.found.length > 0 ? direct : page;
}

/** Lists archived events, newest first, less the withdrawn. `named` adds one more condition to the query's. */
export async function listArchived(
  ctx: TenantContext,
  { id, reference, type, limit, cursor, ...period }: ArchiveQuery,
  named?: Names,
): Promise<ArchivedItems> {
  const names = [id && { id }, reference && { references: [reference] }, named];
  const filter = { ...createdRange(period), type, names: names.flatMap((name) => name || []) };
  const { found, next } = await search(ctx, filter, { limit, cursor });
  const data = found.map(({ event: { channels, bare, body, ...event } }) => ({
    ...event,
    ...(bare && { bare }),
    body: body ?? "",
  }));
  return { data, next };
}

/** Returns the period that a search of the account's archive covers, or null if there is nothing to search. */
export async function archivedPeriod(
  ctx: TenantContext,
): Promise<{ from: number; to: number } | null> {
  const period = await readPeriod(ctx);
  const keptFrom = oldestTimeKept(ctx);
  return period && period.to >= keptFrom
    ? { ...period, from: Math.max(period.from, keptFrom) }
    : null;
}

async function resendOnce(
  ctx: TenantContext,
  id: EventId,
  { endpoint_id, ...period }: ArchiveResendInput,
): Promise<Delivery> {
  const filter = { ...createdRange(period), names: [{ id }] };
  const page = await search(ctx, filter, {
    limit: 1,
    openings: RESEND_OPENINGS,
    includesWithdrawn: true,
  });
  const [match] = page.found;
  if (!match && page.next) {
    throw fieldProblem("invalid_request", "created_after", say.resendPeriodTooWide);
  }
  if (!match) throw notFound("event");
  const withdrawn = new Problem("event_withdrawn", say.eventWithdrawn);
  if (match.event.body === null) throw withdrawn;

  const body = { body: match.event.body, size: utf8(match.event.body).length };
  await compressBodies(ctx.env, [body]);
  const account = audited(ctx, "delivery.resent", id, changesBetween({}, { endpoint_id }));
  const keepUntil = Date.now() + Math.round(rulesOf(ctx.tenant).policy.retention_days * DAY);
  const { delivery, isWithdrawn } = await queueStandIn(
    account,
    match,
    body,
    endpoint_id,
    keepUntil,
  );
  if (!delivery) throw isWithdrawn ? withdrawn : notFound("endpoint");
  return toDelivery(delivery);
}

/** Sends the newest archived event with this id to an endpoint, whatever that endpoint's filters. */
export async function resendArchived(
  ctx: TenantContext,
  id: EventId,
  input: ArchiveResendInput,
): Promise<Delivery> {
  if (timeInId(id) === null && !input.created_after && !input.created_before) {
    throw fieldProblem("invalid_request", "created_after", say.resendNeedsPeriod);
  }
  await requireEndpoint(ctx, input.endpoint_id);
  await limitTenantRate(ctx, "resends");
  if (statusAt(ctx.env, ctx.shard.sizeBytes) === "full") {
    throw new Problem("storage_full", say.shardFull(ctx.shard.name));
  }
  for (let tries = 1; ; tries++) {
    try {
      const delivery = await resendOnce(ctx, id, input);
      ctx.defer(wakeDispatchers(ctx.env, [targetOf(ctx, input.endpoint_id)], { how: "refresh" }));
      return delivery;
    } catch (error) {
      if (!failedGuard(error, "superseded") || tries === RESEND_TRIES) throw error;
    }
  }
}
