import type { Batch } from "../../../contract/endpoints.js";
import type { EndpointKind } from "../../../contract/kinds.js";
import { MAX_BATCH_WAIT_SECONDS, MAX_EVENTS_PER_REQUEST } from "../../../contract/limits.js";
import { DESTINATIONS } from "../../../destinations/index.js";
import { field, gather, numberField } from "../../forms/read.js";
import { refuseField } from "../../problems.js";
import type { Visit } from "../../visit.js";

/* The setting `batch` has two controls: `batch` for its size, and `batch_wait`. */

/** `changedFields` compares this text, and shows it in a conflict. Without a size, the wait means nothing. */
export function batchValue(size?: number | string, wait: number | string = 0): string {
  return size === undefined ? "" : `${size} (${wait} s)`;
}

export function typedBatchValue(c: Visit): string {
  return batchValue(field(c, "batch"), field(c, "batch_wait"));
}

export function largestBatchOf(kind: EndpointKind): number {
  return DESTINATIONS[kind].batches?.maxEvents ?? MAX_EVENTS_PER_REQUEST;
}

function readSize(c: Visit, most: number): number {
  const size = Number(field(c, "batch"));
  if (Number.isInteger(size) && size >= 2 && size <= most) return size;
  throw refuseField("batch", c.var.ui.t.form.batchSizeRange(most));
}

function readWait(c: Visit): number {
  const seconds = numberField(c, "batch_wait") ?? 0;
  if (seconds >= 0 && seconds <= MAX_BATCH_WAIT_SECONDS) return seconds;
  throw refuseField("batch_wait", c.var.ui.t.form.batchWaitRange(MAX_BATCH_WAIT_SECONDS));
}

export async function readBatch(c: Visit, kind: EndpointKind): Promise<Batch | null> {
  // A kind with no batches has no such control, though the form of the kind chosen before may have had.
  if (!DESTINATIONS[kind].batches || field(c, "batch") === undefined) return null;
  return gather(c, {
    max_events: () => readSize(c, largestBatchOf(kind)),
    max_wait_seconds: () => readWait(c),
  });
}
