/** Lets the loop sleep until a call arrives, a request or a round trip ends, or a time comes. */
export class WakeSignal {
  #resume: (() => void) | undefined;
  #timer: number | null = null;
  #timerAt = Infinity;

  notify(): void {
    this.#resume?.();
  }

  /** Resolves at the next `notify`, or by `until`. Timers are costly, so one serves many waits. */
  wait(until: number): Promise<void> {
    if (until < this.#timerAt) {
      this.clearTimer();
      this.#timerAt = until;
      this.#timer = setTimeout(() => {
        this.#timerAt = Infinity;
        this.notify();
      }, until - Date.now());
    }
    return new Promise((resolve) => {
      this.#resume = resolve;
    });
  }

  clearTimer(): void {
    clearTimeout(this.#timer);
    this.#timerAt = Infinity;
  }
}
