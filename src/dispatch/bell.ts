/** How calls to the dispatcher, and requests that finish, reach the turn that is running. */
export class Bell {
  /** There may be new deliveries since the last read. */
  woken = false;
  /** The endpoint may have changed since the last read, so nothing more is sent from it. */
  stale = false;
  #listener: (() => void) | undefined;

  ring(): void {
    this.#listener?.();
  }

  /** Resolves at the next ring, or at `until`. */
  async wait(until: number): Promise<void> {
    const timer = until < Infinity ? setTimeout(() => this.ring(), until - Date.now()) : null;
    await new Promise<void>((resolve) => {
      this.#listener = resolve;
    });
    clearTimeout(timer);
  }
}
