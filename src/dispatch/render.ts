import { MAX_BATCH_BYTES } from "../contract/limits.js";
import type { Item } from "../destinations/destination.js";
import type { Recipe } from "../features/rendering/recipe.js";
import { type Contents, contentsOf, renderEvent } from "../features/rendering/render.js";
import { hideSecrets } from "../features/rendering/secrets.js";
import type { Routing } from "../features/transformations/transform.js";
import { utf8 } from "../lib/bytes.js";
import { unpackBody } from "../platform/bodies.js";
import { EMPTY_BATCH_BYTES, type Parcel } from "./batching.js";
import type { Load } from "./open-requests.js";
import type { DueDelivery } from "./queue.sql.js";
import { restAfter, ScriptTurns } from "./script-pace.js";
import type { EndpointSnapshot } from "./snapshot.sql.js";
import type { DispatcherState } from "./state.js";

/** A batch takes no further event once its scripts have run for this many steps. */
const STEPS_PER_BATCH = 20_000_000;
const KEPT_DETAIL_LENGTH = 300;

/** The deliveries are in the order of their items. */
export type Carried = Load & Contents;

/** Says what becomes of the first deliveries of a parcel. The others stay in the queue. */
export interface RenderedParcel {
  /** This counts the deliveries that are skipped, failed or carried. */
  taken: number;
  skipped: DueDelivery[];
  failed: { delivery: DueDelivery; detail: string; isTooLarge?: true }[];
  /** This is null if no delivery is left to send. */
  carried: Carried | null;
  /** This is set if a script chose the URL. */
  routedTo?: string;
}

type Sendable = [DueDelivery, body: string];

function itemOf([{ id, eventId, eventType, attemptCount, revision }, body]: Sendable): Item {
  return { eventId, eventType, deliveryId: id, attempt: attemptCount + 1, revision, body };
}

/** Makes text from outside fit for an attempt's log. */
export function detailOf(text: string, { secrets }: Recipe): string {
  const line = hideSecrets(text, secrets).replace(/\p{Cc}+/gu, " ");
  return line.slice(0, KEPT_DETAIL_LENGTH).toWellFormed();
}

/** Renders one endpoint's parcels, and notes in its state the rest that their scripts call for. */
export class ParcelRenderer {
  readonly #turns = new ScriptTurns();

  constructor(private readonly saved: DispatcherState) {}

  async render(
    endpoint: EndpointSnapshot,
    recipe: Recipe,
    parcel: Parcel,
  ): Promise<RenderedParcel> {
    const result: RenderedParcel = { taken: 0, skipped: [], failed: [], carried: null };
    const sendable: Sendable[] = [];
    let routing: Routing | null = null;
    let bytes = EMPTY_BATCH_BYTES - 1;
    let steps = 0;
    const maxBytes = recipe.destination.capacity?.bytes ?? MAX_BATCH_BYTES;
    for (const delivery of parcel.deliveries) {
      const { eventId: id, eventType: type, reference, isBare } = delivery;
      const envelope = await unpackBody(delivery.packed);
      if (recipe.script) await this.#turns.wait();
      const rendered = await renderEvent(recipe, { id, type, reference, envelope, isBare });
      const { cost } = rendered;
      if (cost) {
        this.#turns.count(cost);
        this.saved.scriptRest = restAfter(this.saved.scriptRest, endpoint, cost, Date.now());
        steps += cost.steps;
      }
      if (rendered.do === "send") {
        const size =
          rendered.size ??
          (rendered.body === envelope ? delivery.size : utf8(rendered.body).length);
        if (sendable.length > 0 && bytes + 1 + size > maxBytes) break;
        bytes += 1 + size;
        sendable.push([delivery, rendered.body]);
        routing = rendered.routing;
      } else if (rendered.do === "skip") result.skipped.push(delivery);
      else {
        const { problem, isTooLarge } = rendered;
        result.failed.push({ delivery, detail: detailOf(problem.en, recipe), isTooLarge });
      }
      result.taken++;
      const holdsBackOthers = rendered.do === "fail" && endpoint.ordering === "strict";
      if (holdsBackOthers || cost?.hasRunOut || steps >= STEPS_PER_BATCH) break;
    }
    if (sendable.length === 0) return result;

    sendable.sort(([a], [b]) => a.eventSeq - b.eventSeq);
    const contents = await contentsOf(recipe, sendable.map(itemOf) as [Item], routing);
    const deliveries = sendable.map(([delivery]) => delivery) as Parcel["deliveries"];
    const routedTo = routing?.url ? detailOf(routing.url.origin, recipe) : undefined;
    return { ...result, carried: { ...contents, deliveries, bytes }, routedTo };
  }
}
