/** Tracks whether the page that D1 last gave can be trusted, and whether another is on its way. */
export class Freshness {
  #isWoken = false;
  #isStale = true;
  #isFetching = false;

  /** A wake has come since the last fetch began, so there may be new deliveries. */
  get isWoken(): boolean {
    return this.#isWoken;
  }

  /** The page may be wrong, as after an edit, so nothing more is sent from it. */
  get isStale(): boolean {
    return this.#isStale;
  }

  /** A round trip to D1 is under way. There is one at a time. */
  get isFetching(): boolean {
    return this.#isFetching;
  }

  markWoken(): void {
    this.#isWoken = true;
  }

  markStale(): void {
    this.#isStale = true;
  }

  /** Clears the marks before the fetch, so that a mark that is made during the fetch still counts. */
  beginFetch(): void {
    this.#isFetching = true;
    this.#isWoken = false;
    this.#isStale = false;
  }

  endFetch(): void {
    this.#isFetching = false;
  }

  /** Clears the stale mark once the tenant has been erased, since no later fetch could bring anything. */
  markGone(): void {
    this.#isStale = false;
  }
}
