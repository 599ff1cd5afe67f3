import type { FC } from "hono/jsx";
import type { Job } from "../../contract/jobs.js";
import { type Ui, useUi } from "../ui.js";

const TONES = { running: "warn", finished: "good", failed: "bad" };

export const JobBadge: FC<{ job: Job }> = ({ job: { status } }) => (
  <span class={`badge ${TONES[status]}`}>{useUi().t.jobs.statuses[status]}</span>
);

export function progressText({ t, format }: Ui, { kind, done, matched }: Job): string {
  return t.jobs.counts[kind](format.number(done), format.number(matched));
}

export const ProgressBar: FC<{ share: number }> = ({ share }) => (
  <progress
    value={Math.round(100 * Math.max(0, share))}
    max={100}
    aria-label={useUi().t.jobs.progress}
  />
);
