import { SECOND } from "../lib/time.js";
import { MAX_LOOKUP_FETCHES } from "../security/dns.js";

/** The Free plan's limit on external fetches in one invocation. */
const FETCHES = 50;
export const MOST_SENDS = FETCHES - MAX_LOOKUP_FETCHES;
/** Of its 50 D1 queries. The rest is for requests still in flight, deadlines and mail. */
const QUERIES = 32;
/** Short enough that slow receivers keep an alarm far from its 15 minutes. */
const SENDING_TIME = 10 * SECOND;

/** What one alarm may still spend before it must re-arm. */
export class Budget {
  fetches = FETCHES;
  queries = QUERIES;
  readonly #endsAt = Date.now() + SENDING_TIME;

  /** How many more requests may start, any of which may need a DNS look-up. */
  get sends(): number {
    if (this.queries <= 0 || Date.now() >= this.#endsAt) return 0;
    return Math.max(0, this.fetches - MAX_LOOKUP_FETCHES);
  }
}
