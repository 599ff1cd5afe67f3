import { MAX_LINE_BYTES } from "./lines.js";

export class BrokenArray extends Error {}

/**
 * Yields the bytes of each element of a JSON array, which may be larger than memory. The caller must
 * validate each element. An element over `MAX_LINE_BYTES` is cut somewhere past that length.
 */
export async function* elementsIn(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let unfinished = "";
  let depth = 0;
  let [isInString, isEscaped, hasEnded] = [false, false, false];
  for await (const chunk of chunks) {
    // Latin-1 keeps each element's bytes, so that bad UTF-8 is reported with its event.
    const text = chunk.toString("latin1");
    let from = 0;
    for (let at = 0; at < text.length; at++) {
      const character = text.charAt(at);
      if (hasEnded) {
        if (character.trim())
          throw new BrokenArray(
            "There is more after the array. A file holds one array, or one event on each line.",
          );
      } else if (isEscaped) isEscaped = false;
      else if (character === '"') isInString = !isInString;
      else if (isInString) isEscaped = character === "\\";
      else if (character === "[" || character === "{") {
        if (++depth === 1) [unfinished, from] = ["", at + 1];
      } else if (depth === 1 && (character === "," || character === "]")) {
        yield Buffer.from(unfinished + text.slice(from, at), "latin1");
        [unfinished, from, hasEnded] = ["", at + 1, character === "]"];
      } else if (depth > 1 && (character === "]" || character === "}")) depth--;
    }
    if (unfinished.length <= MAX_LINE_BYTES) unfinished += text.slice(from);
  }
  if (!hasEnded) throw new BrokenArray("The array has no end. The file may have been cut short.");
}

/** Says whether the input opens an array, after a BOM and white space, and returns the input unconsumed. */
export async function peekForArray(
  input: AsyncIterable<Buffer>,
): Promise<{ isArray: boolean; chunks: AsyncIterable<Buffer> }> {
  const rest = input[Symbol.asyncIterator]();
  const seen: Buffer[] = [];
  const decoder = new TextDecoder();
  let start = "";
  while (!start) {
    const { done, value } = await rest.next();
    if (done) break;
    seen.push(value);
    start = decoder.decode(value, { stream: true }).trim();
  }
  async function* replay(): AsyncGenerator<Buffer> {
    yield* seen;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { isArray: start.startsWith("["), chunks: replay() };
}
