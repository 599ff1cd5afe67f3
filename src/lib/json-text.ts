/*
 * Reads JSON as text. `JSON.parse` then `JSON.stringify` would round large numbers, reorder
 * numeric keys and respell escapes, and an event's `data` must reach its receiver as written.
 * Each function takes text that `JSON.parse` has accepted.
 */

const isSpace = (code: number): boolean => code <= 0x20;
export const isOpener = (code: number): boolean => code === 0x7b || code === 0x5b;
const isCloser = (code: number): boolean => code === 0x7d || code === 0x5d;
const [QUOTE, COMMA, COLON, BACKSLASH] = [0x22, 0x2c, 0x3a, 0x5c];
const isSeparator = (code: number): boolean => isSpace(code) || code === COMMA || code === COLON;
const isPunctuation = (code: number): boolean =>
  isOpener(code) || isCloser(code) || code === COMMA || code === COLON;

/** Returns the index after the string that opens at `start`. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); ; end = text.indexOf('"', end + 1)) {
    let escapes = 0;
    while (text.charCodeAt(end - 1 - escapes) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return end + 1;
  }
}

/** Removes the white space between tokens. */
export function minify(text: string): string {
  let result = "";
  let from = 0;
  for (let at = 0; at < text.length; ) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (!isSpace(code)) at++;
    else {
      result += text.slice(from, at);
      from = ++at;
    }
  }
  return result + text.slice(from);
}

/** Returns the text of each element of an array, or of each `"key":value` of an object. */
export function elementsOf(text: string): string[] {
  const elements: string[] = [];
  let depth = 0;
  let from = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at) - 1;
    else if (isOpener(code)) from = ++depth === 1 ? at + 1 : from;
    else if (isCloser(code) ? --depth === 0 : code === COMMA && depth === 1) {
      const element = text.slice(from, at).trim();
      if (element) elements.push(element);
      from = at + 1;
    }
  }
  return elements;
}

/** Returns an object's keys, with the text of their values. A repeated key comes twice. */
export function membersOf(text: string): [key: string, value: string][] {
  return elementsOf(text).map((member) => {
    const end = endOfString(member, 0);
    return [JSON.parse(member.slice(0, end)), member.slice(member.indexOf(":", end) + 1).trim()];
  });
}

export function memberOf(text: string, key: string): string | undefined {
  return membersOf(text).find(([name]) => name === key)?.[1];
}

/** Returns the index after the token that starts at `start`. */
function endOfToken(text: string, start: number): number {
  const first = text.charCodeAt(start);
  if (first === QUOTE) return endOfString(text, start);
  let end = start + 1;
  if (isPunctuation(first)) return end;
  for (; end < text.length; end++) {
    const code = text.charCodeAt(end);
    if (isSpace(code) || isPunctuation(code)) break;
  }
  return end;
}

/** Returns the index of the next token that is no comma or colon. */
export function nextToken(text: string, from: number): number {
  let at = from;
  while (isSeparator(text.charCodeAt(at))) at++;
  return at;
}

/** Is given where a value starts, and returns where it ends. An object's key is still JSON text. */
export type Visit = (start: number, key: string | number) => number;

/** Visits each member or element of the value at `start`, if it has any, and returns where that value ends. */
export function visitChildren(text: string, start: number, visit: Visit): number {
  if (!isOpener(text.charCodeAt(start))) return endOfToken(text, start);
  const isObject = text[start] === "{";
  let at = nextToken(text, start + 1);
  for (let index = 0; at < text.length && !isCloser(text.charCodeAt(at)); index++) {
    const endOfKey = isObject ? endOfToken(text, at) : at;
    const key = isObject ? text.slice(at, endOfKey) : index;
    at = nextToken(text, visit(nextToken(text, endOfKey), key));
  }
  return at + 1;
}

/** Returns a function that gives each token in turn, and then "". Reading so takes one pass at any depth. */
function tokenReader(text: string): () => string {
  let at = 0;
  return () => {
    while (isSpace(text.charCodeAt(at))) at++;
    const start = at;
    at = endOfToken(text, start);
    return text.slice(start, at);
  };
}

/** Counts the values within objects and arrays, at every depth. An empty one counts as holding one. */
export function countValues(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at) - 1;
    else if (code === COMMA || isOpener(code)) count++;
  }
  return count;
}

/** Replaces each number with what `change` makes of its text. White space between tokens is lost. */
export function mapNumbers(text: string, change: (number: string) => string): string {
  const next = tokenReader(text);
  let result = "";
  for (let token = next(); token; token = next())
    result += /^[-\d]/.test(token) ? change(token) : token;
  return result;
}

/** Gives equal values the same text, whatever their spaces, escapes and key order. Numbers stay as written. */
export function canonicalText(written: string): string {
  const next = tokenReader(written);
  function itemsUntil<Item>(closer: string, read: (first: string) => Item): Item[] {
    const items: Item[] = [];
    for (let token = next(); token && token !== closer; token = next())
      if (token !== ",") items.push(read(token));
    return items;
  }
  function readMember(key: string): [key: string, value: string] {
    const _colon = next();
    return [JSON.parse(key), readValue(next())];
  }
  function readValue(first: string): string {
    if (first.startsWith('"')) return JSON.stringify(JSON.parse(first));
    if (first === "[") return `[${itemsUntil("]", readValue).join(",")}]`;
    if (first !== "{") return first;
    const members = itemsUntil("}", readMember)
      .sort(([a], [b]) => Number(a > b) - Number(a < b))
      .map(([key, value]) => `${JSON.stringify(key)}:${value}`);
    return `{${members.join(",")}}`;
  }
  return readValue(next());
}

/** Returns the path to the first key that its object has twice, or that is `forbidden`, if there is one. */
export function findRepeatedKey(text: string, forbidden?: string): (string | number)[] | undefined {
  /** Stacks the open objects and arrays, each with its current key or index. Only an object has `keys`. */
  const open: { keys?: Set<string>; segment: string | number }[] = [];
  let expectsKey = false;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const inner = open.at(-1);
    if (isOpener(code)) {
      expectsKey = text[at] === "{";
      open.push({ keys: expectsKey ? new Set() : undefined, segment: 0 });
    } else if (isCloser(code)) open.pop();
    else if (code === COMMA && inner) {
      expectsKey = inner.keys !== undefined;
      if (!expectsKey) inner.segment = Number(inner.segment) + 1;
    } else if (code === QUOTE) {
      const end = endOfString(text, at);
      if (expectsKey && inner?.keys) {
        const key: string = JSON.parse(text.slice(at, end));
        inner.segment = key;
        if (inner.keys.has(key) || key === forbidden) return open.map(({ segment }) => segment);
        inner.keys.add(key);
      }
      expectsKey = false;
      at = end - 1;
    }
  }
  return undefined;
}

/** Margins can make deep JSON 100 times as long, and a form must be able to send what it shows. */
const MAX_INDENTED = 500_000;

/** Puts each member and element on a line of its own, unless that is too long. It changes no token. */
export function indent(text: string): string {
  const next = tokenReader(text);
  let result = "";
  let margin = "\n";
  for (let last = "", token = next(); token; last = token, token = next()) {
    const [opened, closes] = [isOpener(last.charCodeAt(0)), isCloser(token.charCodeAt(0))];
    if (opened) margin += "  ";
    if (closes) margin = margin.slice(0, -2);
    if (opened !== closes || last === ",") result += margin;
    result += token === ":" ? ": " : token;
    if (result.length > MAX_INDENTED) return text;
  }
  return result;
}

/** Gives the same text for values that JSON Schema holds equal, whatever the order of their keys. */
export function canonicalValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalValue).join(",")}]`;
  if (!isObject(value)) return typeof value === "string" ? JSON.stringify(value) : String(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonicalValue(value[key])}`).join(",")}}`;
}

/** Returns undefined for text that isn't JSON, such as another server's answer may be. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
