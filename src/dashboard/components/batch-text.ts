import type { Batch } from "../../contract/endpoints.js";
import { SECOND } from "../../lib/time.js";
import type { Ui } from "../ui.js";

export function batchText({ t, format }: Ui, batch: Batch): string {
  const { max_events: size, max_wait_seconds: wait } = batch;
  return t.form.batch(format.number(size), wait > 0 ? format.span(wait * SECOND) : undefined);
}
