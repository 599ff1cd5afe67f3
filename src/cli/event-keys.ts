import { hash } from "node:crypto";
import type { BatchItem } from "../client/index.js";

/**
 * Makes a function that counts how often it has seen a digest, for up to `capacity` digests. It keeps
 * their first 64 bits in a hash table, because a `Map` of a million digests would fill a small heap.
 */
function digestCounter(capacity: number): (digest: string) => number {
  const size = 2 * capacity;
  const marks = new BigUint64Array(size);
  const counts = new Uint32Array(size);
  return (digest) => {
    const mark = BigInt(`0x${digest.slice(0, 16)}`);
    let slot = Number(mark % BigInt(size));
    while (counts[slot] && marks[slot] !== mark) slot = (slot + 1) % size;
    const count = (counts[slot] ?? 0) + 1;
    marks[slot] = mark;
    counts[slot] = count;
    return count;
  };
}

/**
 * Gives a key to each event that has no key or id. The key depends on the event and on how many equal
 * events come before it, so it stays the same when other lines are mended, added or removed.
 */
export function keyMaker(run: string, total: number): (event: BatchItem) => BatchItem {
  const count = digestCounter(total);
  return (event) => {
    if (event.id || event.idempotency_key) return event;
    const { type, tenant_id, created_at, reference, raw_data } = event;
    // Channels come last, so that an event without any has the key that it always had.
    const channels = [...new Set(event.channels)].sort();
    const content = [run, type, tenant_id, created_at, reference, raw_data, ...channels];
    const digest = hash("sha256", JSON.stringify(content));
    return { ...event, idempotency_key: `send:${digest}:${count(digest)}` };
  };
}
