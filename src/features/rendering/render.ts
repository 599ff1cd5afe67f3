import { say } from "../../contract/messages/index.js";
import type { ErrorMessage } from "../../contract/messages/message.js";
import type { EventToWrite, Item, PackedRequest, Sign } from "../../destinations/destination.js";
import { batchIdOf } from "../../destinations/http.js";
import { utf8 } from "../../lib/bytes.js";
import { Fault } from "../../lib/fault.js";
import { log } from "../../lib/log.js";
import { USER_AGENT } from "../../platform/security/headers.js";
import { requestBodyOf } from "../../profiles/profile.js";
import type { ScriptCost } from "../transformations/run.js";
import { type Routing, transform } from "../transformations/transform.js";
import type { Recipe } from "./recipe.js";

/* These functions turn events into a request, all but its `auth`. The dispatcher and previews share them. */

export interface StoredEvent extends Omit<EventToWrite, "body"> {
  isBare: boolean | number;
}

type Verdict =
  /** `size` is what the service counts for the event, if it has a limit. */
  | { do: "send"; body: string; routing: Routing | null; size?: number }
  | { do: "skip" }
  /** Unless the event is too large, its script is at fault. */
  | { do: "fail"; problem: ErrorMessage; isTooLarge?: true };

/** `cost` and `logs` are there if a script ran. */
export type RenderedEvent = Verdict & { cost?: ScriptCost; logs?: string[] };

async function applyRecipe(recipe: Recipe, event: EventToWrite): Promise<RenderedEvent> {
  const { destination, script, policy } = recipe;
  if (!script) return { do: "send", body: destination.write(event, recipe), routing: null };
  // Sending it untransformed could leak what the script was there to remove.
  if (!policy.transformations) return { do: "fail", problem: say.transformationsOff };

  const run = await transform(script, {
    eventType: event.type,
    payload: event.body,
    url: destination.letsScriptRoute && !recipe.isBatch ? recipe.url.href : null,
    headerPrefix: policy.header_prefix,
  });
  if (run.do !== "send") return run;
  const { payload, routing, cost, logs } = run;
  // The certificate or the address vouches for the request, so one event's data must not choose where it goes.
  if (policy.egress && isElsewhere(recipe, routing))
    return { do: "fail", problem: say.badResult(say.otherOriginUnderEgress, "url"), cost, logs };
  const body = payload === null ? destination.write(event, recipe) : destination.adopt(payload);
  if (typeof body === "string") return { do: "send", body, routing, cost, logs };
  return { do: "fail", problem: say.badResult(body, "payload"), cost, logs };
}

function withinCapacity(
  recipe: Recipe,
  event: EventToWrite,
  rendered: RenderedEvent,
): RenderedEvent {
  const { capacity } = recipe.destination;
  if (!capacity || rendered.do !== "send") return rendered;
  const size = utf8(rendered.body).length + capacity.overheadOf(event, recipe);
  const problem =
    size > capacity.bytes
      ? say.tooLargeToSend(size, capacity.bytes)
      : capacity.problemWith?.(event);
  const { cost, logs } = rendered;
  return problem ? { do: "fail", problem, isTooLarge: true, cost, logs } : { ...rendered, size };
}

/** Whatever is wrong with one event or its script fails that event alone. Only a `Fault` is thrown. */
export async function renderEvent(recipe: Recipe, event: StoredEvent): Promise<RenderedEvent> {
  const { envelope, isBare } = event;
  // Where events share a body even a bare one goes in its envelope, since nothing else could give its id.
  const sharesBody = recipe.isBatch && !recipe.destination.batches?.answersEach;
  const body = sharesBody ? envelope : requestBodyOf({ body: envelope, isBare });
  const toWrite = { ...event, body };
  try {
    return withinCapacity(recipe, toWrite, await applyRecipe(recipe, toWrite));
  } catch (error) {
    if (error instanceof Fault) throw error;
    // The error's message may quote the payload.
    const cause = error instanceof Error ? error.name : "unknown error";
    log("error", "render.unexpected", { event_id: event.id, cause });
    return { do: "fail", problem: say.notWritable };
  }
}

/** Returns whether a script has sent the request to another origin than the endpoint's. */
export function isElsewhere(recipe: Recipe, routing: Routing | null): boolean {
  return routing?.url ? routing.url.origin !== recipe.url.origin : false;
}

/** Like the endpoint's own headers, its `auth` stays at its origin, and gives way to a script's header. */
export function takesAuth(recipe: Recipe, routing: Routing | null): boolean {
  return !isElsewhere(recipe, routing) && routing?.headers.authorization === undefined;
}

function customHeaders(recipe: Recipe, routing: Routing | null): Record<string, string> {
  if (!routing) return recipe.headers;
  // The endpoint's own headers hold its credentials, which are for its own origin alone.
  const own = Object.entries(isElsewhere(recipe, routing) ? {} : recipe.headers);
  const kept = own.filter(([name]) => !Object.hasOwn(routing.headers, name.toLowerCase()));
  return { ...Object.fromEntries(kept), ...routing.headers };
}

/** Holds what one request is to carry. Its items are in publish order. */
export interface Contents {
  items: [Item, ...Item[]];
  routing: Routing | null;
  batchId?: string;
}

export async function contentsOf(
  recipe: Recipe,
  items: Contents["items"],
  routing: Routing | null,
): Promise<Contents> {
  return { items, routing, batchId: recipe.isBatch ? await batchIdOf(items) : undefined };
}

export interface RenderedRequest extends PackedRequest {
  /** These are the endpoint's own headers and the script's. They go beside the others. */
  customHeaders: Record<string, string>;
}

export async function renderRequest(
  recipe: Recipe,
  { items, routing, batchId }: Contents,
  sign: Sign,
): Promise<RenderedRequest> {
  const { endpointId, options } = recipe;
  const url = routing?.url ?? recipe.url;
  const packed = await recipe.destination.pack(items, { endpointId, url, options, batchId, sign });
  packed.headers["user-agent"] = USER_AGENT;
  return {
    ...packed,
    method: routing?.method ?? packed.method,
    customHeaders: customHeaders(recipe, routing),
  };
}
