/**
 * Aborts a request that runs too long. Requests that follow one another share its signal and its
 * timer, since making those anew costs a tenth of a send.
 */
export class Watchdog {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  #timer: number | null = null;
  /** This is null while no request is under way. */
  #deadline: { at: number } | null = null;

  constructor(readonly timeoutMs: number) {}

  get isWatching(): boolean {
    return this.#deadline !== null;
  }

  get isReusable(): boolean {
    return !this.isWatching && !this.signal.aborted;
  }

  start(now: number): void {
    this.#deadline = { at: now + this.timeoutMs };
    if (this.#timer === null) this.#watch(now);
  }

  finish(): void {
    this.#deadline = null;
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #watch(now: number): void {
    const watched = this.#deadline;
    const check = (): void =>
      this.#deadline === watched ? this.#controller.abort() : this.#watch(Date.now());
    this.#timer = watched && setTimeout(check, watched.at - now);
  }
}
