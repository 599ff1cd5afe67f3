import type { Child, FC } from "hono/jsx";
import { timeInId } from "../../contract/ids.js";
import type { Problem } from "../../contract/problem.js";
import {
  type ArchivedItem,
  type ArchivedItems,
  listArchived,
} from "../../features/archive/archive.js";
import {
  asArchived,
  type LoggedDelivery,
  type LogQuery,
  type SearchTerms,
} from "../../features/history/delivery-log.js";
import { isUnderFilter } from "../../features/history/display-states.js";
import { iso } from "../../lib/time.js";
import { type ArchivePeriod, ArchiveProgress } from "../components/archive-progress.js";
import { labelsById } from "../components/endpoint-label.js";
import { Card, Table, TimeCell } from "../components/parts.js";
import { StateBadge } from "../components/state-badge.js";
import { periodText } from "../forms/counted.js";
import { field } from "../forms/read.js";
import { explain, problemOf } from "../problems.js";
import { useAccount, withQuery } from "../ui.js";
import type { Visit } from "../visit.js";
import { archivedEventPath, periodAt } from "./archived-event.js";

/*
 * A search for an order goes on into the archive, below its last page of deliveries. One request takes one
 * bounded step, and links to the next. The script follows those links, and gathers their rows.
 */

const CURSOR = "archive_cursor";
/** This parameter counts the events that the earlier steps found. */
const FOUND = "archive_found";
/** A row names at most this many deliveries. The event's own page has them all. */
const DELIVERIES_IN_A_ROW = 3;

type Search = LogQuery & { names: SearchTerms };
type Row = Omit<ArchivedItem, "body" | "deliveries"> & { deliveries: LoggedDelivery[] };

interface Step {
  rows: Row[];
  next: ArchivedItems["next"];
  problem?: Problem;
}

/** The archive has no index of deliveries, but a delivery's id tells the time of its event. */
async function findEvents(c: Visit, search: Search): Promise<ArchivedItems> {
  const { names, event_type: type, created_after, created_before, limit } = search;
  const query = { type, limit, cursor: field(c, CURSOR) };
  const time = names.id.startsWith("ent_") ? timeInId(names.id) : null;
  if (time === null)
    return listArchived(c.var.account, { ...query, created_after, created_before }, names);
  if (time <= Date.parse(created_after ?? "") || time >= Date.parse(created_before ?? ""))
    return { data: [], next: null };
  const { data, next } = await listArchived(c.var.account, { ...query, ...periodAt(time) });
  return { data: data.filter((event) => event.deliveries.some(({ id }) => id === names.id)), next };
}

/** As in D1, an event that missed the chosen endpoint is listed, unless a state was chosen too. */
function rowsOf(events: ArchivedItem[], { endpoint_id, displayState: chosen }: Search): Row[] {
  const isWanted = (delivery: LoggedDelivery): boolean =>
    delivery.endpoint_id === (endpoint_id ?? delivery.endpoint_id) &&
    (!chosen || isUnderFilter(chosen, delivery.displayState, delivery.traits));
  return events
    .map(({ body, deliveries, ...event }) => ({
      ...event,
      deliveries: deliveries.map(asArchived).filter(isWanted),
    }))
    .filter(({ deliveries }) => !chosen || deliveries.length > 0);
}

/** A failure is part of the result, so that the page still shows what D1 has. */
async function takeStep(c: Visit, search: Search): Promise<Step> {
  try {
    const { data, next } = await findEvents(c, search);
    return { rows: rowsOf(data, search), next };
  } catch (error) {
    return { rows: [], next: null, problem: problemOf(c, error) };
  }
}

const Rows: FC<{ rows: Row[] }> = ({ rows }) => {
  const { t, here, basePath, endpoints } = useAccount();
  const words = t.deliveries;
  const labels = labelsById(endpoints);
  const missed = here.searchParams.get("endpoint_id")
    ? t.archive.missedEndpoint
    : t.eventPage.unmatched;
  return (
    <Table headings={[words.event, words.reference, t.nav.deliveries, t.eventPage.published]}>
      {rows.map(({ id, type, reference, created_at, deliveries }) => (
        <tr>
          <td class="type">
            <a href={archivedEventPath(basePath, id, created_at)}>{type}</a>
          </td>
          <td>{reference}</td>
          <td class="whole muted">
            <ul class="changes stack tight">
              {deliveries.length === 0 && <li>{missed}</li>}
              {deliveries.slice(0, DELIVERIES_IN_A_ROW).map((delivery) => (
                <li>
                  <StateBadge delivery={delivery} />
                  {labels[delivery.endpoint_id] ?? words.deletedEndpoint}
                </li>
              ))}
              {deliveries.length > DELIVERIES_IN_A_ROW && (
                <li>{t.unmatched.moreEndpoints(deliveries.length - DELIVERIES_IN_A_ROW)}</li>
              )}
            </ul>
          </td>
          <TimeCell at={created_at} />
        </tr>
      ))}
    </Table>
  );
};

interface StatusProps extends Step {
  period: ArchivePeriod;
  text: string;
  /** Counts the events that this step and the earlier ones found. */
  found: number;
}

const Status: FC<StatusProps> = ({ next, problem, period, text, found }) => {
  const ui = useAccount();
  const words = ui.t.archive;
  if (problem) {
    return (
      <p class="notice bad" role="alert">
        <strong>{words.failed}</strong> {explain(ui, problem)}{" "}
        {problem.code === "segment_unreadable" && `${words.avoidSegment} `}
        <a href={withQuery(ui.here, {})}>{words.retry}</a>
      </p>
    );
  }
  if (!next)
    return (
      <p class="muted">{found > 0 ? words.searched(ui.format.number(found)) : words.none(text)}</p>
    );
  const onward = withQuery(ui.here, { [CURSOR]: next.cursor, [FOUND]: String(found) });
  return <ArchiveProgress period={period} reached={next.time} next={`${onward}#archive`} />;
};

/** Takes the step that the URL asks for, and shows it. `period` is all that the archive holds. */
export async function archiveSearch(
  c: Visit,
  search: Search,
  period: ArchivePeriod,
): Promise<Child> {
  const { ui } = c.var;
  const words = ui.t.archive;
  const step = await takeStep(c, search);
  const earlier = Number(/^\d{1,9}$/.exec(field(c, FOUND) ?? "")?.[0] ?? 0);
  const start = withQuery(ui.here, { [CURSOR]: undefined, [FOUND]: undefined });
  return (
    <div id="archive">
      <Card
        title={words.title}
        aside={<small>{periodText(ui, iso(period.from), iso(period.to))}</small>}
      >
        {earlier > 0 && (
          <p class="muted">
            {words.foundEarlier(ui.format.number(earlier))} <a href={start}>{words.startAgain}</a>
          </p>
        )}
        {step.rows.length > 0 && <Rows rows={step.rows} />}
        <div id="archive-status" class="stack tight" role="status">
          <Status
            {...step}
            period={period}
            text={search.names.id}
            found={earlier + step.rows.length}
          />
        </div>
      </Card>
    </div>
  );
}
