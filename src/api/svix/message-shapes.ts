import { z } from "zod";
import { JsonObject, line, Time } from "../../contract/common.js";
import type { EventId } from "../../contract/ids.js";
import { notFound } from "../../contract/problem.js";
import { listArchived } from "../../features/archive/archive.js";
import {
  createdRange,
  type EventFilter,
  type EventRecord,
  findEvent,
  readData,
} from "../../features/history/browsing.js";
import { iso } from "../../lib/time.js";
import type { TenantContext } from "../../platform/runtime.js";
import { withData } from "../../profiles/profile.js";
import { RawText } from "../route.js";
import { flag } from "./fields.js";
import { PAGING } from "./lists.js";
import { SvixTimeInQuery } from "./times.js";

export const ONE_MESSAGE = "/msg/{msg_id}";

export const MessageOut = z
  .object({
    id: z.string(),
    eventType: z.string(),
    eventId: z.string().nullable(),
    channels: z.array(z.string()).nullable(),
    timestamp: Time,
    payload: z.union([JsonObject, z.array(z.unknown())]),
  })
  .meta({ id: "SvixMessage" });

export const WITH_CONTENT = { with_content: flag(true) };

/** The lists of messages and of attempts share these parameters. */
export const HISTORY_QUERY = {
  ...PAGING,
  ...WITH_CONTENT,
  channel: line(128).optional(),
  event_types: z.string().max(10_000).optional().describe("Separated by commas."),
  before: SvixTimeInQuery.optional(),
  after: SvixTimeInQuery.optional(),
};

export function filterOf(query: z.infer<z.ZodObject<typeof HISTORY_QUERY>>): EventFilter {
  return {
    channel: query.channel,
    types: query.event_types ? query.event_types.split(",") : undefined,
    period: createdRange({ created_after: query.after, created_before: query.before }),
  };
}

export function messageText(
  message: Omit<z.infer<typeof MessageOut>, "payload">,
  payload: string,
): string {
  return withData(message, "payload", payload);
}

/** Reads the events' data once, and returns a function that gives any of them as a message's JSON text. */
export async function messageRenderer(
  ctx: TenantContext,
  events: EventRecord[],
  withContent: boolean,
): Promise<(event: EventRecord, extraFields?: object) => string> {
  const ids = events.map(({ id }) => id);
  const data = withContent ? await readData(ctx, ids) : null;
  return ({ id, type, alias, channels, receivedAt }, extraFields) => {
    const message = {
      id,
      eventType: type,
      eventId: alias,
      channels: JSON.parse(channels ?? "null"),
      timestamp: iso(receivedAt),
      ...extraFields,
    };
    return messageText(message, data ? (data.get(id) ?? '{"expired":true}') : "{}");
  };
}

export async function renderMessage(
  ctx: TenantContext,
  event: EventRecord,
  withContent: boolean,
): Promise<RawText> {
  return new RawText((await messageRenderer(ctx, [event], withContent))(event));
}

export async function requireMessage(
  ctx: TenantContext,
  idOrEventId: string,
): Promise<EventRecord> {
  const event = await findEvent(ctx, idOrEventId);
  if (!event) throw notFound("message");
  return event;
}

/** Looks in the archive too, where a message's eventId is its reference. */
export async function requireMessageId(ctx: TenantContext, idOrEventId: string): Promise<EventId> {
  const event = await findEvent(ctx, idOrEventId);
  if (event) return event.id;
  // No eventId starts like this. A search would miss the message once it has been expunged.
  if (idOrEventId.startsWith("msg_")) return idOrEventId as EventId;
  const names = { id: idOrEventId, references: [idOrEventId] };
  for (let cursor: string | undefined; ; ) {
    const { data, next } = await listArchived(ctx, { limit: 100, cursor }, names);
    const message = data.find(({ id }) => id === idOrEventId || id.startsWith("msg_"));
    if (message) return message.id;
    if (!next) throw notFound("message");
    cursor = next.cursor;
  }
}
