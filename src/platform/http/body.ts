import { MAX_REQUEST_BYTES } from "../../contract/limits.js";
import { Problem, say } from "../../contract/problem.js";

/** A body up to this size is read in one call, which is much cheaper than a stream. */
const READ_AT_ONCE = 128 * 1024;
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

function tooLarge(maxBytes: number): Problem {
  return new Problem("payload_too_large", say.bodyTooLarge(maxBytes));
}

/**
 * Reads the body as text. It is refused as soon as it passes the size limit or `inspect` throws, so a large
 * one is never held whole.
 */
export async function readText(
  request: Request,
  inspect?: (chunk: Uint8Array) => void,
  maxBytes = MAX_REQUEST_BYTES,
): Promise<string> {
  const declared = Number(request.headers.get("content-length") ?? Number.NaN);
  if (declared > maxBytes) throw tooLarge(maxBytes);
  const source = declared <= READ_AT_ONCE ? [await request.bytes()] : (request.body ?? []);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge(maxBytes);
    inspect?.(chunk);
    chunks.push(chunk);
  }
  const bytes = chunks.length === 1 ? chunks[0] : await new Blob(chunks).arrayBuffer();
  try {
    return decoder.decode(bytes);
  } catch {
    throw new Problem("invalid_json", say.bodyNotUtf8);
  }
}
