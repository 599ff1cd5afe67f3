/** How calls to the dispatcher, and requests that finish, reach the turn that is running. */
export class WakeSignal {
  /** There may be new deliveries since the last read. */
  woken = false;
  /** The endpoint may have changed since the last read, so nothing more is sent from it. */
  stale = false;
  #listener: (() => void) | undefined;
  #timer: number | null = null;
  #ringsAt = Infinity;

  ring(): void {
    this.#listener?.();
  }

  /** Resolves at the next ring, or by `until`. Timers are costly, so one serves many waits. */
  wait(until: number): Promise<void> {
    if (until < this.#ringsAt) {
      this.silence();
      this.#ringsAt = until;
      this.#timer = setTimeout(() => {
        this.#ringsAt = Infinity;
        this.ring();
      }, until - Date.now());
    }
    return new Promise((resolve) => {
      this.#listener = resolve;
    });
  }

  silence(): void {
    clearTimeout(this.#timer);
    this.#ringsAt = Infinity;
  }
}
