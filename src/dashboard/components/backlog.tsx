import type { Child, FC } from "hono/jsx";
import type { Backlog } from "../../features/monitoring/backlog.js";
import type { Forecast, Outlook } from "../../features/monitoring/forecast.js";
import { MINUTE } from "../../lib/time.js";
import { type Ui, useUi } from "../ui.js";
import { Card, Facts, Table } from "./parts.js";

function catchUpText({ t, format }: Ui, { catchUpMs }: Outlook): string {
  if (catchUpMs === null) return t.backlog.never;
  return catchUpMs < MINUTE ? t.backlog.underAMinute : t.backlog.about(format.span(catchUpMs));
}

const OutlookRow: FC<{ outlook: Outlook; present: Outlook }> = ({ outlook, present }) => {
  const ui = useUi();
  const words = ui.t.backlog;
  const { inFlight, batchSize, rateLimit } = outlook;
  const settings = [
    words.inFlight(inFlight),
    batchSize && words.inBatches(batchSize),
    rateLimit !== present.rateLimit && words.noRateLimit,
  ];
  return (
    <tr>
      <th scope="row">
        {outlook === present && <strong>{words.present} </strong>}
        {settings.filter(Boolean).join(", ")}
      </th>
      <td>{ui.format.roughly(outlook.eventsPerSecond)}</td>
      <td>{catchUpText(ui, outlook)}</td>
    </tr>
  );
};

const Outlooks: FC<Forecast> = ({ present, options }) => {
  const ui = useUi();
  const words = ui.t.backlog;
  if (present.isCapped) return <p class="muted">{words.beyondEstimate}</p>;
  return (
    <>
      <p class="notice warn">
        <strong>
          {present.catchUpMs === null
            ? words.neverCatchesUp
            : words.catchesUp(catchUpText(ui, present))}
        </strong>{" "}
        {present.isRateLimited && words.rateLimited(ui.format.number(present.rateLimit ?? 0))}{" "}
        {options.length === 0 && words.noOptions}
      </p>
      <Table class="figures" headings={words.columns}>
        {[present, ...options].map((outlook) => (
          <OutlookRow outlook={outlook} present={present} />
        ))}
      </Table>
      <small>{words.estimate}</small>
    </>
  );
};

/** Says how far behind an endpoint is, and what would help. */
export const BacklogCard: FC<{ backlog: Backlog; children?: Child }> = ({ backlog, children }) => {
  const { t, format } = useUi();
  const words = t.backlog;
  const { waiting, waitedMs, arrivalsPerSecond, responseMs, forecast } = backlog;
  const { count, isExact } = waiting;
  return (
    <Card title={words.title}>
      <p>{words.intro}</p>
      <Facts
        facts={[
          [words.waiting, isExact ? format.number(count) : words.about(format.roughly(count))],
          [words.waited, format.span(waitedMs)],
          [words.arriving, words.perSecond(format.roughly(arrivalsPerSecond))],
          [words.responseTime, responseMs && words.about(`${format.roughly(responseMs)} ms`)],
        ]}
      />
      {forecast ? <Outlooks {...forecast} /> : <p class="muted">{words.noAnswers}</p>}
      {children}
    </Card>
  );
};
