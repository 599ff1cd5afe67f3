import { hash } from "node:crypto";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { BatchItem } from "../client/index.js";
import { BatchItem as Schema } from "../contract/events.js";
import { MAX_DATA_BYTES } from "../contract/limits.js";
import { depthGauge, EVENT_LEVELS } from "../contract/nesting.js";
import { parse, uniqueMembers } from "../contract/parse.js";
import { minify } from "../lib/json-text.js";
import { CliError } from "./output.js";

export interface EventLine {
  number: number;
  event: BatchItem;
}

const SHOWN_FAULTS = 20;
const decoder = new TextDecoder("utf-8", { fatal: true });

function explained<Result>(fault: string, read: () => Result): Result {
  try {
    return read();
  } catch {
    // The parser's own message would quote the payload.
    throw new CliError(fault);
  }
}

/** Null for a blank line. */
function eventIn(bytes: Buffer): BatchItem | null {
  const text = explained("is not UTF-8; save the file as UTF-8", () =>
    decoder.decode(bytes),
  ).trim();
  if (!text) return null;
  const advice = 'is not one whole JSON object, such as {"type":"order.paid","data":{}}';
  if (text.startsWith("[")) throw new CliError(`${advice}; jq -c '.[]' turns an array into lines`);
  if (!text.startsWith("{")) throw new CliError(advice);
  const value = explained(advice, () => JSON.parse(text));
  depthGauge(EVENT_LEVELS)(bytes);
  const raw_data = minify(uniqueMembers(text).get("data") ?? "");
  const { data: _, ...fields } = parse(Schema, value);
  if (Buffer.byteLength(raw_data) > MAX_DATA_BYTES)
    throw new CliError(`data: is over ${MAX_DATA_BYTES} bytes; send ids, not whole records`);
  return { ...fields, raw_data };
}

/**
 * Gives a key to each event that has no key or id. It comes from the event and from how many equal
 * ones stand before it, so it stays the same when other lines are mended, added or removed.
 */
function keyMaker(run: string): (event: BatchItem) => BatchItem {
  const counts = new Map<string, number>();
  return (event) => {
    if (event.id || event.idempotency_key) return event;
    const { type, tenant_id, created_at, reference, raw_data } = event;
    const digest = hash(
      "sha256",
      JSON.stringify([run, type, tenant_id, created_at, reference, raw_data]),
    );
    const count = (counts.get(digest) ?? 0) + 1;
    counts.set(digest, count);
    return { ...event, idempotency_key: `send:${digest}:${count}` };
  };
}

/** Every event of a JSON Lines stream, or an error that names the bad lines. */
export async function readEventLines(input: Readable, run: string): Promise<EventLine[]> {
  const withKey = keyMaker(run);
  const lines: EventLine[] = [];
  const faults: string[] = [];
  let number = 0;
  // Latin-1 keeps each line's bytes, so that bad UTF-8 is reported with its line.
  for await (const line of createInterface({
    input: input.setEncoding("latin1"),
    crlfDelay: Infinity,
  })) {
    number++;
    try {
      const event = eventIn(Buffer.from(line, "latin1"));
      if (event) lines.push({ number, event: withKey(event) });
    } catch (error) {
      faults.push(`line ${number}: ${(error as Error).message}`);
    }
  }
  if (faults.length === 0) return lines;
  const more = faults.length > SHOWN_FAULTS ? [`and ${faults.length - SHOWN_FAULTS} more`] : [];
  throw new CliError(["Nothing was sent.", ...faults.slice(0, SHOWN_FAULTS), ...more].join("\n"));
}
