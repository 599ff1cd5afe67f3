import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import type { Inspection } from "../../contract/endpoints.js";
import { COUNT_LIMIT } from "../../contract/limits.js";
import { batchesFor } from "../../destinations/index.js";
import { inspectEndpoint } from "../../features/endpoints/endpoints.js";
import { mostInFlight } from "../../features/endpoints/in-flight.js";
import { obstacleOf } from "../../features/history/display-states.js";
import { readSituations, type Situation } from "../../features/history/situations.js";
import { type Backlog, readBacklog } from "../../features/monitoring/backlog.js";
import { BacklogCard } from "../components/backlog.js";
import { Form } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { Card, LinkButton } from "../components/parts.js";
import type { Values } from "../forms/read.js";
import { submit } from "../forms/submit.js";
import { writerOnly } from "../guards.js";
import { useAccount } from "../ui.js";
import {
  type PageEnv,
  render,
  type Visit,
  type VisitedEndpoint,
  visitedEndpoint,
} from "../visit.js";
import { readChanges } from "./endpoint-form/read.js";
import { saveChanges } from "./endpoint-form/routes.js";
import { BatchFields, InFlightField, RateLimitField } from "./endpoint-form/throughput-fields.js";
import { valuesOf } from "./endpoint-form/values.js";

/* An endpoint that is behind gets a forecast, beside a form for the settings that would speed it up. */

const SETTINGS = ["max_in_flight", "batch", "rate_limit"];

function valuesNamed({ endpoint }: VisitedEndpoint, names: string[]): Values {
  return Object.fromEntries(
    Object.entries(valuesOf(endpoint)).filter(([name]) => names.includes(name)),
  );
}

export interface ThroughputProps extends VisitedEndpoint {
  backlog: Backlog | null;
  mostInFlight: number;
}

/** Only another order would make this endpoint faster, and its own form has that. */
const NothingToChange: FC<{ path: string }> = ({ path }) => {
  const { t } = useAccount();
  return (
    <div id="throughput">
      <Card
        title={t.backlog.formTitle}
        aside={<LinkButton to={`${path}/edit`} label={t.endpoint.edit} />}
      >
        <p class="muted">{t.backlog.strict}</p>
      </Card>
    </div>
  );
};

const ThroughputForm: FC<ThroughputProps & { cancel?: string }> = (props) => {
  const { t } = useAccount();
  const { endpoint, path, cancel } = props;
  const edits = valuesNamed(props, SETTINGS);
  const isStrict = endpoint.ordering === "strict";
  const takesBatches = batchesFor(endpoint) !== null;
  if (isStrict && !takesBatches && endpoint.rate_limit === null)
    return <NothingToChange path={path} />;
  return (
    <div id="throughput">
      <Card title={t.backlog.formTitle}>
        <Form to={`${path}/throughput`} submit={t.forms.save} cancel={cancel} edits={edits}>
          {isStrict ? (
            <p class="muted">{t.backlog.strict}</p>
          ) : (
            <>
              <p class="notice warn">{t.backlog.outOfOrder}</p>
              <InFlightField
                value={endpoint.max_in_flight}
                hint={t.form.inFlightRange(props.mostInFlight)}
              />
            </>
          )}
          {endpoint.rate_limit !== null && <RateLimitField />}
          {takesBatches && <BatchFields kind={endpoint.kind} batch={endpoint.batch} />}
        </Form>
      </Card>
    </div>
  );
};

/** The form is no `Live` part, so a page that was open before the endpoint fell behind gets a link to it. */
export const Throughput: FC<ThroughputProps> = (props) => {
  const { t, canWrite } = useAccount();
  const { backlog, path } = props;
  const figures = (
    <Live id="backlog">
      {backlog && (
        <BacklogCard backlog={backlog}>
          {canWrite ? (
            <p class="to-throughput">
              <LinkButton to={`${path}/throughput`} label={t.backlog.formTitle} />
            </p>
          ) : (
            <p>{t.backlog.askWriter}</p>
          )}
        </BacklogCard>
      )}
    </Live>
  );
  if (!backlog || !canWrite) return figures;
  return (
    <div class="columns">
      {figures}
      <ThroughputForm {...props} />
    </div>
  );
};

/** An obstacle explains the wait by itself, and no setting of the endpoint would get past it. */
export async function readThroughput(
  c: Visit,
  inspection: Inspection,
  situation?: Situation,
): Promise<ThroughputProps> {
  const visited = visitedEndpoint(c);
  const isFree = situation && !obstacleOf(situation);
  const backlog = isFree ? await readBacklog(c.var.account, visited.endpoint, inspection) : null;
  return { ...visited, backlog, mostInFlight: mostInFlight(c.env) };
}

async function page(c: Visit): Promise<Child> {
  const { account } = c.var;
  const { endpoint, label, path } = visitedEndpoint(c);
  const [inspection, [situation]] = await Promise.all([
    inspectEndpoint(account, endpoint.id, COUNT_LIMIT),
    readSituations(account, [endpoint.id]),
  ]);
  const props = await readThroughput(c, inspection, situation);
  return (
    <Page title={label} subtitle={endpoint.description} about={endpoint.id} narrow={!props.backlog}>
      <div class={props.backlog ? "columns" : undefined}>
        {props.backlog && <BacklogCard backlog={props.backlog} />}
        <ThroughputForm {...props} cancel={path} />
      </div>
    </Page>
  );
}

export const throughputPages = new Hono<PageEnv>()
  .get("/:id/throughput", writerOnly, async (c) => render(c, await page(c)))
  .post("/:id/throughput", (c) => {
    const visited = visitedEndpoint(c);
    // Which controls the form had depends on the settings of its time, and a missing one is not an emptied one.
    const shown = valuesNamed(
      visited,
      SETTINGS.filter((name) => c.var.form.has(name)),
    );
    return submit(c, {
      page,
      read: () => readChanges(c, visited.endpoint, shown),
      act: (patch) => saveChanges(c, patch),
    });
  });
