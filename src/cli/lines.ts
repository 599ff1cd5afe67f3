/** This is far more than any event needs, however much white space it has. */
export const MAX_LINE_BYTES = 8 * 1024 * 1024;

/**
 * Yields the bytes of each line, which ends at LF, CRLF or CR. A line over `MAX_LINE_BYTES` is cut
 * somewhere past that length. `readline` won't do: it holds lines of any length, and reads 1,024 ahead.
 */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let unfinished = "";
  let isAfterCr = false;
  for await (const chunk of chunks) {
    // Latin-1 keeps each line's bytes, so that bad UTF-8 is reported with its line.
    const text = chunk.toString("latin1");
    const parts = (isAfterCr ? text.replace(/^\n/, "") : text).split(/\r\n?|\n/);
    isAfterCr = text.endsWith("\r");
    const last = parts.pop();
    for (const part of parts) {
      yield Buffer.from(unfinished + part, "latin1");
      unfinished = "";
    }
    if (unfinished.length <= MAX_LINE_BYTES) unfinished += last;
  }
  if (unfinished) yield Buffer.from(unfinished, "latin1");
}
