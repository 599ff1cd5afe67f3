import { Problem, say } from "../../contract/problem.js";
import { utf8 } from "../../lib/bytes.js";
import { Fault } from "../../lib/fault.js";
import { causeOf } from "../../lib/log.js";
import { linesOf, pipeBytes } from "../../lib/streams.js";
import { iso, SECOND } from "../../lib/time.js";
import { within } from "../../lib/within.js";
import type { Env } from "../../platform/env.js";
import { keyOf, type Segment, type SegmentLine, type SegmentRef } from "./segment.js";
import { Summarizer, type Summary } from "./summary.js";

/* Every call to R2 is made here. A segment is held only in its compressed form, and read a line at a time. */

/** This is less than a keeper or a job waits for a step, so that R2 gets the blame. */
const ANSWER_WITHIN = 8 * SECOND;
const METADATA = { httpMetadata: { contentType: "application/gzip" } };

export const NO_BINDING = "the R2 binding ARCHIVE is missing";

export class SegmentUnreadable extends Problem {
  constructor(segment: Segment, flaw: "missing" | "damaged") {
    const [from, to] = [iso(segment.firstTime), iso(segment.lastTime)];
    super("segment_unreadable", say.segmentUnreadable(keyOf(segment), flaw, from, to));
  }
}

export function bucketOf(env: Env): R2Bucket {
  if (!env.ARCHIVE) throw new Fault("archive", new Error(NO_BINDING));
  return env.ARCHIVE;
}

async function ask<Result>(env: Env, call: (bucket: R2Bucket) => Promise<Result>): Promise<Result> {
  const bucket = bucketOf(env);
  try {
    const calling = call(bucket).then((result) => ({ result }));
    const answer = await within(ANSWER_WITHIN, calling);
    if (!answer) throw new Error("no answer in time");
    return answer.result;
  } catch (error) {
    throw new Fault("archive", new Error(`R2 failed: ${causeOf(error)}`));
  }
}

export interface Content extends Summary {
  gzipped: Uint8Array;
}

/** Compresses and sums up the lines of a segment. It throws what `lines` throws. */
export async function contentOf(lines: AsyncIterable<SegmentLine>): Promise<Content> {
  const summarizer = new Summarizer();
  const { readable, writable } = new CompressionStream("gzip");
  const writer = writable.getWriter();
  const write = async (): Promise<void> => {
    for await (const line of lines) {
      summarizer.add(line);
      await writer.write(utf8(`${JSON.stringify(line)}\n`));
    }
  };
  const [, gzipped] = await Promise.all([
    write().finally(() => writer.close()),
    new Response(readable).bytes(),
  ]);
  return { ...(await summarizer.finish()), gzipped };
}

/** Writes nothing if the key is taken, which means that a withdrawal has blanked it first. */
export async function createObject(env: Env, segment: SegmentRef, content: Content): Promise<void> {
  const onlyIf = { etagDoesNotMatch: "*" };
  await ask(env, (bucket) => bucket.put(keyOf(segment), content.gzipped, { ...METADATA, onlyIf }));
}

/** Returns false, and writes nothing, if the object has changed or gone since it was opened. */
export async function replaceObject(
  env: Env,
  { segment, etag }: OpenSegment,
  content: Content,
): Promise<boolean> {
  const options = { ...METADATA, onlyIf: { etagMatches: etag } };
  return (
    (await ask(env, (bucket) => bucket.put(keyOf(segment), content.gzipped, options))) !== null
  );
}

/** Leaves an object with no lines. Deleting it instead would let a put that is under way bring the data back. */
export async function blankObject(env: Env, segment: SegmentRef): Promise<void> {
  const empty = await pipeBytes("", new CompressionStream("gzip"));
  await ask(env, (bucket) => bucket.put(keyOf(segment), empty, METADATA));
}

export function deleteObjects(env: Env, segments: SegmentRef[]): Promise<void> {
  return ask(env, (bucket) => bucket.delete(segments.map(keyOf)));
}

export async function hasObject(env: Env, segment: SegmentRef): Promise<boolean> {
  return (await ask(env, (bucket) => bucket.head(keyOf(segment)))) !== null;
}

export async function listKeys(
  env: Env,
  options: { limit: number; startAfter?: string },
): Promise<{ keys: string[]; hasMore: boolean }> {
  const { objects, truncated } = await ask(env, (bucket) => bucket.list(options));
  return { keys: objects.map(({ key }) => key), hasMore: truncated };
}

export interface OpenSegment {
  segment: Segment;
  etag: string;
  /** Damage may show only after the last line, so trust none until the iteration has ended. */
  lines: AsyncIterable<SegmentLine>;
}

async function* readLines(segment: Segment, gzipped: Blob): AsyncGenerator<SegmentLine> {
  let count = 0;
  let isInPeriod = true;
  try {
    for await (const text of linesOf(
      gzipped.stream().pipeThrough(new DecompressionStream("gzip")),
    )) {
      const line: SegmentLine = JSON.parse(text);
      const time = Date.parse(line.created_at);
      isInPeriod &&= time >= segment.firstTime && time <= segment.lastTime;
      count++;
      yield line;
    }
  } catch {
    // The parser's own error would quote a payload.
    throw new SegmentUnreadable(segment, "damaged");
  }
  // Gzip's checksum can't tell that the object is another segment's.
  if (count !== segment.lines || !isInPeriod) throw new SegmentUnreadable(segment, "damaged");
}

export async function openSegment(env: Env, segment: Segment): Promise<OpenSegment> {
  // The object is read whole first, so that a broken connection is never taken for damage.
  const found = await ask(env, async (bucket) => {
    const object = await bucket.get(keyOf(segment));
    return object && { etag: object.etag, gzipped: await object.blob() };
  });
  if (!found) throw new SegmentUnreadable(segment, "missing");
  return { segment, etag: found.etag, lines: readLines(segment, found.gzipped) };
}
