/** Runs bytes through a transform, such as a compressor, and returns all that comes out. */
export function pipeBytes(
  bytes: Uint8Array | string,
  transform: TransformStream<ArrayBuffer | ArrayBufferView, Uint8Array>,
): Promise<Uint8Array> {
  return new Response(new Response(bytes).body?.pipeThrough(transform)).bytes();
}

/** Yields each line of a stream of UTF-8, without its line feed. */
export async function* linesOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  let unfinished = "";
  for await (const text of stream.pipeThrough(new TextDecoderStream())) {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
  if (unfinished) yield unfinished;
}
