import { timeInId } from "../../contract/ids.js";
import { sha256Hex } from "../../lib/bytes.js";
import { SECOND } from "../../lib/time.js";
import type { SegmentLine } from "./segment.js";

/*
 * A segment's row sums up its lines, so that a search opens only the segments that may match. It has four
 * bytes of the hash of each reference, and of each id that doesn't tell its event's time.
 */

/**
 * An id tells its time if its event was received within this long after the time that it starts with. A search
 * for the id opens every segment of that long. Stored summaries rely on it, so it can never be lowered.
 */
export const ID_LEAD = SECOND;

export interface Summary {
  events: number;
  types: Record<string, number>;
  /** The hashes are joined, in hex. */
  hashes: string;
  withdrawnLines: number[];
}

export async function hashOfName(name: string): Promise<string> {
  return (await sha256Hex(name)).slice(0, 8);
}

function tellsItsTime({ id, created_at }: SegmentLine): boolean {
  const lead = Date.parse(created_at) - (timeInId(id) ?? Infinity);
  return lead >= 0 && lead <= ID_LEAD;
}

/** Gathers a summary from lines as they pass, and keeps none of their bodies. */
export class Summarizer {
  readonly #names = new Set<string>();
  readonly #types = new Map<string, number>();
  readonly #withdrawnLines: number[] = [];
  #lines = 0;

  add(line: SegmentLine): void {
    const number = this.#lines++;
    if (!tellsItsTime(line)) this.#names.add(line.id);
    if (line.body === null) {
      this.#withdrawnLines.push(number);
      return;
    }
    if (line.reference !== null) this.#names.add(line.reference);
    this.#types.set(line.type, (this.#types.get(line.type) ?? 0) + 1);
  }

  async finish(): Promise<Summary> {
    const hashes = await Promise.all([...this.#names].map(hashOfName));
    return {
      events: this.#lines - this.#withdrawnLines.length,
      types: Object.fromEntries(this.#types),
      hashes: hashes.join(""),
      withdrawnLines: this.#withdrawnLines,
    };
  }
}
