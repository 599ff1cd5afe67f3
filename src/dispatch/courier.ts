import { DurableObject } from "cloudflare:workers";
import { MAX_CONNECTIONS } from "../contract/limits.js";
import type { Reply } from "../destinations/destination.js";
import type { Env } from "../platform/env.js";
import type { CourierCalls, PreparedRequest } from "../platform/objects.js";
import { Sender } from "./send.js";

/** A courier that is full looks for a free connection this often. */
const FULL_POLL_MS = 50;

/**
 * A courier lends its six connections to one endpoint's dispatcher. It makes the requests that it is handed
 * and returns the replies, and neither decides nor stores anything. handover.ts is the dispatcher's side.
 */
export class Courier extends DurableObject<Env> implements CourierCalls {
  readonly #sender = new Sender(this.env);
  #open = 0;

  async carry(request: PreparedRequest, expiresAt: number): Promise<Reply | null> {
    // A dispatcher hands over six at most, but one that was restarted doesn't know of the earlier ones.
    while (this.#open >= MAX_CONNECTIONS && Date.now() < expiresAt)
      await scheduler.wait(FULL_POLL_MS);
    if (Date.now() >= expiresAt) return null;
    this.#open++;
    try {
      return await this.#sender.send(request);
    } finally {
      if (--this.#open === 0) this.#sender.clearIdleTimers();
    }
  }
}
