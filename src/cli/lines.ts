/** Far more than any event needs, however much white space it has. */
export const MAX_LINE_BYTES = 8 * 1024 * 1024;

/**
 * The bytes of each line, which ends at LF, CRLF or CR. One over `MAX_LINE_BYTES` is cut somewhere
 * past that length. `readline` won't do: it holds a line of any length, and reads 1,024 ahead.
 */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let begun = "";
  let isAfterCr = false;
  for await (const chunk of chunks) {
    // Latin-1 keeps each line's bytes, so that bad UTF-8 is reported with its line.
    const text = chunk.toString("latin1");
    const parts = (isAfterCr ? text.replace(/^\n/, "") : text).split(/\r\n?|\n/);
    isAfterCr = text.endsWith("\r");
    const last = parts.pop();
    for (const part of parts) {
      yield Buffer.from(begun + part, "latin1");
      begun = "";
    }
    if (begun.length <= MAX_LINE_BYTES) begun += last;
  }
  if (begun) yield Buffer.from(begun, "latin1");
}
