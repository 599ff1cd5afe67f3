import type { FC } from "hono/jsx";
import { iso } from "../../lib/time.js";
import { useUi } from "../ui.js";
import { ProgressBar } from "./job-progress.js";

export interface ArchivePeriod {
  from: number;
  to: number;
}

interface ProgressProps {
  period: ArchivePeriod;
  /** The search has covered all that came after this time. */
  reached: number;
  /** This URL takes the next step. */
  next: string;
}

/** Says how far back a search of the archive has gone, and offers its next step. */
export const ArchiveProgress: FC<ProgressProps> = ({ period: { from, to }, reached, next }) => {
  const { t, format } = useUi();
  return (
    <>
      <ProgressBar share={(to - reached) / Math.max(1, to - from)} />
      <div class="row spread">
        <p>{t.archive.searchedBackTo(format.time(iso(reached)))}</p>
        <a class="button" href={next} rel="next">
          {t.archive.searchOn}
        </a>
      </div>
    </>
  );
};
