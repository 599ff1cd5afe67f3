import { z } from "zod";
import { JsonObject } from "../../contract/common.js";
import type { DataFinder } from "../../contract/data-size.js";
import { channelList, EventTypeName } from "../../contract/events.js";
import type { EventId, TenantId } from "../../contract/ids.js";
import { MAX_EVENT_CHANNELS } from "../../contract/limits.js";
import { englishOnly } from "../../contract/messages/message.js";
import { fieldProblem, Problem, say } from "../../contract/problem.js";
import { openAccount } from "../../features/access/access.js";
import { findEvent, findEventByKey, releaseKeyOf } from "../../features/history/browsing.js";
import { aliasKey, expiringKey } from "../../features/idempotency/event-keys.js";
import { publish } from "../../features/publishing/publish.js";
import type { Draft } from "../../features/publishing/render.js";
import {
  findCachedTenant,
  forgetTenantNames,
  type Lookup,
} from "../../features/tenants/single-environment.js";
import { minify } from "../../lib/json-text.js";
import { parseData } from "../../platform/http/json-body.js";
import type { Runtime } from "../../platform/runtime.js";
import { idempotencyKeyOf } from "../idempotency.js";
import { actorIn, RawText, type Route } from "../route.js";
import { ApplicationIn, findOrCreateTenant } from "./applications.js";
import { SvixError } from "./errors.js";
import { fields, unsupported } from "./fields.js";
import { KEY_LASTS } from "./idempotency.js";
import { uidBeside } from "./ids.js";
import { MessageOut, messageText, renderMessage, WITH_CONTENT } from "./message-shapes.js";
import { type Call, svixRoute } from "./route.js";

const Query = fields(WITH_CONTENT);

const MessageIn = fields({
  eventType: EventTypeName,
  payload: JsonObject,
  eventId: uidBeside("msg")
    .nullish()
    .describe("Unique in its application. It is the event's reference too."),
  channels: channelList(MAX_EVENT_CHANNELS).min(1, "can't be empty; send null for none").nullish(),
  application: ApplicationIn.nullish().describe(
    "Creates it if need be, which needs tenants:write.",
  ),
  transformationsParams: fields({
    rawPayload: z
      .string()
      .nullish()
      .describe("A JSON object or array, which is delivered byte for byte."),
    headers: fields({ "content-type": z.literal("application/json").optional() }).nullish(),
  }).nullish(),
  payloadRetentionPeriod: unsupported(90),
});

type MessageCall = Call<z.infer<typeof Query>, z.infer<typeof MessageIn>>;

const TRIES = 3;
const RAW_PAYLOAD = "transformationsParams.rawPayload";

const findPayload: DataFinder = (path) => {
  if (path.length === 1 && path[0] === "payload") return { field: "payload" };
  const isRaw = path.length === 2 && path.join(".") === RAW_PAYLOAD;
  return isRaw ? { field: RAW_PAYLOAD, isQuoted: true } : undefined;
};

function isObjectOrArray(raw: string): boolean {
  try {
    parseData(raw);
  } catch {
    return false;
  }
  return /^\s*[{[]/.test(raw) && raw.isWellFormed();
}

/** A raw payload keeps its white space. Svix's Java and Kotlin clients send every payload that way. */
function dataOf({ body, fieldTexts }: MessageCall): string {
  const raw = body.transformationsParams?.rawPayload;
  if (raw === undefined || raw === null) return minify(fieldTexts.get("payload") ?? "");
  if (isObjectOrArray(raw)) return raw;
  throw fieldProblem("invalid_request", RAW_PAYLOAD, say.notAnObjectOrArray);
}

function keyOf({ c }: MessageCall): string | undefined {
  const key = idempotencyKeyOf(c);
  return key && expiringKey(key);
}

async function publishTo(rt: Runtime, call: MessageCall, lookup: Lookup): Promise<RawText> {
  const { eventType, eventId = null, channels = null } = call.body;
  const id = `msg_${call.ksuid}` as EventId;
  const draft: Draft = { id, type: eventType, data: dataOf(call), reference: eventId, channels };
  // A second item replays the first by its id, which stores both keys for the event in one transaction.
  const keys = eventId ? [keyOf(call), aliasKey(eventId)] : [keyOf(call)];
  const items = keys.map((key) => ({ read: () => ({ ...draft, idempotency_key: key }) }));
  const [published] = await publish(rt, call.platform, {
    named: { tenant: lookup.id },
    namedAsOf: lookup.asOf,
    items,
    inBatch: false,
  });
  call.c.set("isLogged", true);
  const message = { id, eventType, eventId, channels, timestamp: published?.created_at ?? "" };
  return new RawText(messageText(message, call.query.with_content ? draft.data : "{}"));
}

function withdrawn(field: string): SvixError {
  const detail = `This ${field} belongs to a message that was withdrawn, so nothing was sent. Use a new one.`;
  return new SvixError(409, "event_withdrawn", detail);
}

/** Handles a key or an eventId that is in use. Returns the key's message, or nothing if a retry may work. */
async function settleConflict(
  rt: Runtime,
  call: MessageCall,
  tenant: TenantId,
): Promise<RawText | undefined> {
  const ctx = await openAccount(rt, call.platform, { tenant });
  const [key, { eventId }] = [keyOf(call), call.body];
  const earlier = key && (await findEventByKey(ctx, key));
  if (earlier && Date.now() - earlier.receivedAt < KEY_LASTS) {
    if (earlier.isWithdrawn) throw withdrawn("idempotency-key");
    // The first answer gave the time of rendering, which is a moment before the event was stored.
    const asAnswered = { ...earlier, receivedAt: Date.parse(earlier.createdAt) };
    return renderMessage(ctx, asAnswered, call.query.with_content);
  }
  if (earlier) return void (await releaseKeyOf(ctx, earlier.id, key));
  const sameEventId = eventId ? await findEvent(ctx, eventId) : undefined;
  if (sameEventId?.isWithdrawn) throw withdrawn("eventId");
  if (sameEventId && sameEventId.alias === eventId)
    throw fieldProblem("conflict", "eventId", englishOnly("belongs to a message that exists"));
}

async function createMessage(rt: Runtime, call: MessageCall): Promise<RawText> {
  const { platform, param, body, c } = call;
  for (let tries = 1; ; tries++) {
    const lookup: Lookup =
      (await findCachedTenant(rt, platform, param("app_id"))) ??
      (await findOrCreateTenant({ ...rt, actor: actorIn(c, platform) }, call, body.application));
    c.set("tenantId", lookup.id);
    try {
      return await publishTo(rt, call, lookup);
    } catch (error) {
      const code = error instanceof Problem && tries < TRIES && error.code;
      // The cached application has changed or gone, and its uid may now belong to another.
      if (code === "not_found") forgetTenantNames();
      else if (code !== "idempotency_conflict" && code !== "event_withdrawn") throw error;
      else {
        const earlier = await settleConflict(rt, call, lookup.id);
        if (earlier) return earlier;
      }
    }
  }
}

export const publishRoute: Route = svixRoute(
  {
    name: "CreateMessage",
    method: "post",
    path: "/app/{app_id}/msg",
    summary: "Publish a message",
    needs: "events:write",
    isPublish: true,
    findData: findPayload,
    query: Query,
    body: MessageIn,
    status: 202,
    result: MessageOut,
  },
  createMessage,
);
