import { MAX_DATA_BYTES } from "./limits.js";
import { type BadField, fieldsProblem, say } from "./problem.js";

/** A path has a key for each open object, and an index for each open array. */
type Path = (string | number)[];

interface DataField extends Omit<BadField, "detail"> {
  /** The data is the text that this string stands for, white space included. */
  isQuoted?: boolean;
}

/** Names the field at a path of the body, if it holds an event's data. */
export type DataFinder = (path: Path) => DataField | undefined;

export const dataOfEvent: DataFinder = (path) =>
  path.length === 1 && path[0] === "data" ? { field: "data" } : undefined;

export const dataOfBatch: DataFinder = (path) => {
  const [list, index, key] = path;
  if (path.length !== 3 || list !== "events" || typeof index !== "number" || key !== "data")
    return undefined;
  return { field: `events[${index}].data`, index };
};

const [QUOTE, COMMA, COLON, BACKSLASH, LETTER_U] = [0x22, 0x2c, 0x3a, 0x5c, 0x75];
/** No key on the way to an event's data is this long, even with each letter escaped. */
const MAX_KEY_BYTES = 200;

/** A key that is cut short or malformed leads to no data, and is left for the parser to judge. */
function keyOf(written: string): string {
  if (!written.includes("\\")) return written;
  try {
    return JSON.parse(`"${written}"`);
  } catch {
    return "";
  }
}

/** Each half of a surrogate pair counts for two of the pair's four bytes. */
function utf8Length(unit: number): number {
  if (unit < 0x80) return 1;
  return unit < 0x800 || (unit >= 0xd800 && unit <= 0xdfff) ? 2 : 3;
}

/** Follows a body across its chunks, and counts the bytes of each event's data. */
class DataMeter {
  readonly #path: Path = [];
  #inString = false;
  #isEscaped = false;
  /** Holds the start of the last string outside any data, which is a key if a colon follows. */
  #written = "";
  /** Holds the digits so far of a `\u` escape in quoted data. */
  #digits: string | undefined;
  #data: DataField | undefined;
  #dataDepth = 0;
  #dataBytes = 0;

  constructor(private readonly findData: DataFinder) {}

  read(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      if (this.#inString) this.#readInString(byte);
      else if (byte > 0x20) this.#readToken(byte);
      if (this.#data && this.#dataBytes > MAX_DATA_BYTES) {
        const { isQuoted: _, ...location } = this.#data;
        const detail = say.dataTooLarge(MAX_DATA_BYTES);
        throw fieldsProblem("payload_too_large", [{ ...location, detail }]);
      }
    }
  }

  #readInString(byte: number): void {
    const wasEscaped = this.#isEscaped;
    this.#isEscaped = !wasEscaped && byte === BACKSLASH;
    this.#inString = wasEscaped || byte !== QUOTE;
    if (this.#data)
      this.#dataBytes += this.#data.isQuoted ? this.#unquotedBytes(byte, wasEscaped) : 1;
    else if (this.#inString && this.#written.length < MAX_KEY_BYTES)
      this.#written += String.fromCharCode(byte);
  }

  /** Returns how many bytes this one adds to the text that its string stands for. */
  #unquotedBytes(byte: number, wasEscaped: boolean): number {
    if (!this.#inString || this.#isEscaped) return 0;
    if (wasEscaped && byte === LETTER_U) this.#digits = "";
    else if (this.#digits === undefined) return 1;
    else this.#digits += String.fromCharCode(byte);
    if (this.#digits.length < 4) return 0;
    const unit = Number.parseInt(this.#digits, 16);
    this.#digits = undefined;
    return utf8Length(unit);
  }

  #readToken(byte: number): void {
    const isOpener = byte === 0x7b || byte === 0x5b;
    const isCloser = byte === 0x7d || byte === 0x5d;
    this.#inString = byte === QUOTE;
    if (this.#dataDepth === 0 && (isCloser || byte === COMMA)) this.#data = undefined;
    if (this.#data) {
      this.#dataDepth += Number(isOpener) - Number(isCloser);
      if (!(this.#data.isQuoted && this.#inString)) this.#dataBytes++;
      return;
    }
    const path = this.#path;
    const last = path.at(-1);
    if (this.#inString) this.#written = "";
    else if (isOpener) path.push(byte === 0x5b ? 0 : "");
    else if (isCloser) path.pop();
    else if (byte === COMMA && typeof last === "number") path[path.length - 1] = last + 1;
    else if (byte === COLON && typeof last === "string") {
      path[path.length - 1] = keyOf(this.#written);
      this.#data = this.findData(path);
      this.#dataBytes = 0;
    }
  }
}

/**
 * Throws once an event's data passes its limit, not counting white space between tokens. No chunk is
 * looked at until the body itself has passed that limit, so an ordinary publish pays nothing for this.
 */
export function sizeGauge(findData: DataFinder): (chunk: Uint8Array) => void {
  const unread: Uint8Array[] = [];
  let bodyBytes = 0;
  let meter: DataMeter | undefined;
  return (chunk) => {
    unread.push(chunk);
    bodyBytes += chunk.length;
    if (bodyBytes <= MAX_DATA_BYTES) return;
    meter ??= new DataMeter(findData);
    for (const next of unread.splice(0)) meter.read(next);
  };
}
