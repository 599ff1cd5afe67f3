import type { BatchItem } from "../client/index.js";
import { BatchItem as Schema } from "../contract/events.js";
import { MAX_DATA_BYTES } from "../contract/limits.js";
import { depthGauge, EVENT_LEVELS } from "../contract/nesting.js";
import { parse, uniqueMembers } from "../contract/parse.js";
import { minify } from "../lib/json-text.js";
import { BrokenArray, elementsIn, peekForArray } from "./array-elements.js";
import { keyMaker } from "./event-keys.js";
import { linesOf, MAX_LINE_BYTES } from "./lines.js";
import { CliError } from "./output.js";
import { Spool } from "./spool.js";

export interface EventLine {
  /** Says where the event is in the file: `line 3`, or in an array `event 3`. */
  location: string;
  event: BatchItem;
}

const SHOWN_ERRORS = 20;
const decoder = new TextDecoder("utf-8", { fatal: true });

function explained<Result>(message: string, read: () => Result): Result {
  try {
    return read();
  } catch {
    // The parser's own message would quote the payload.
    throw new CliError(message);
  }
}

/** Returns null for a blank line. */
function eventIn(bytes: Buffer): BatchItem | null {
  if (bytes.length > MAX_LINE_BYTES)
    throw new CliError(`is over ${MAX_LINE_BYTES} bytes, and so is not one event`);
  const notUtf8 = "is not UTF-8; save the file as UTF-8";
  const text = explained(notUtf8, () => decoder.decode(bytes)).trim();
  if (!text) return null;
  const advice = 'is not one whole JSON object, such as {"type":"order.paid","data":{}}';
  if (!text.startsWith("{")) throw new CliError(advice);
  const value = explained(advice, () => JSON.parse(text));
  depthGauge(EVENT_LEVELS)(bytes);
  const raw_data = minify(uniqueMembers(text).get("data") ?? "");
  const { data: _, ...fields } = parse(Schema, value);
  if (Buffer.byteLength(raw_data) > MAX_DATA_BYTES)
    throw new CliError(`data: is over ${MAX_DATA_BYTES} bytes; send ids, not whole records`);
  return { ...fields, raw_data };
}

async function* withKeys(lines: Spool<EventLine>, run: string): AsyncGenerator<EventLine> {
  const withKey = keyMaker(run, lines.length);
  for await (const { location, event } of lines) yield { location, event: withKey(event) };
}

/**
 * Reads every event of JSON Lines or of one JSON array, or throws an error that names the bad ones.
 * Events are spooled to disk, so what is sent is what was checked, even from a pipe or a growing file.
 */
export async function readEventLines(
  input: AsyncIterable<Buffer>,
  run: string,
): Promise<{ total: number; lines: AsyncIterable<EventLine> }> {
  const checked = new Spool<EventLine>();
  const errors: string[] = [];
  let unshown = 0;
  let number = 0;
  const { isArray, chunks } = await peekForArray(input);
  try {
    for await (const bytes of isArray ? elementsIn(chunks) : linesOf(chunks)) {
      const location = `${isArray ? "event" : "line"} ${++number}`;
      let event: BatchItem | null = null;
      try {
        event = eventIn(bytes);
      } catch (error) {
        if (errors.length === SHOWN_ERRORS) unshown++;
        else errors.push(`${location}: ${(error as Error).message}`);
      }
      if (event && errors.length === 0) checked.push({ location, event });
    }
  } catch (error) {
    if (!(error instanceof BrokenArray)) throw error;
    errors.push(error.message);
  }
  if (errors.length === 0) return { total: checked.length, lines: withKeys(checked, run) };
  const more = unshown > 0 ? [`and ${unshown} more`] : [];
  throw new CliError(["Nothing was sent.", ...errors, ...more].join("\n"));
}
