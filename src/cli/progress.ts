import { setTimeout as sleep } from "node:timers/promises";
import type { Job, Recado } from "../client/index.js";
import { SECOND } from "../lib/time.js";
import { CliError, note } from "./output.js";

const POLL_MS = 250;

export const count = (value: number): string => value.toLocaleString("en");

/** Writes a count with its noun, such as "1 tenant" or "2,000 deliveries". */
export const countOf = (value: number, noun: string): string =>
  `${count(value)} ${value === 1 ? noun : `${noun.replace(/(?<![aeiou])y$/, "ie")}s`}`;

export function megabytes(bytes: number): string {
  const digits = bytes < 1e6 ? { maximumSignificantDigits: 1 } : { maximumFractionDigits: 1 };
  return `${(bytes / 1e6).toLocaleString("en", digits)} MB`;
}

/** Notes how far some work has come, once a second at most and only when that has changed. */
export function progressNotes(): (text: string) => void {
  let last = { text: "", at: Date.now() };
  return (text) => {
    if (text === last.text || Date.now() - last.at < SECOND) return;
    last = { text, at: Date.now() };
    note(text);
  };
}

/** Says that running the command again resumes the work, and rethrows the error. */
export function offerToGoOn(error: unknown): never {
  note("Stopped part-way. The same command goes on from here.");
  throw error;
}

/** Returns the job once it has finished, and throws if it fails. `unit` is what it counts, in the singular. */
export async function followJob(client: Recado, started: Job, unit: string): Promise<Job> {
  const show = progressNotes();
  let job = started;
  while (job.status === "running") {
    const heldUp = job.detail ? `. Held up: ${job.detail}` : "";
    show(`  ${count(job.done)} of about ${countOf(job.matched, unit)}${heldUp}`);
    await sleep(POLL_MS);
    job = await client.jobs.get(job.id);
  }
  if (job.status === "failed") throw new CliError(`The job ${job.id} failed. ${job.detail}`);
  return job;
}
