import { randomBytes, toHex } from "../lib/bytes.js";

/** 32 hex digits after the prefix. The time comes first so that index inserts stay close together. */
export function newId(prefix: "evt" | "whk" | "key" | "req"): string {
  return `${prefix}_${Date.now().toString(16).padStart(12, "0")}${toHex(randomBytes(10))}`;
}
