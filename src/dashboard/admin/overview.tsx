import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import {
  type Overview,
  type PlatformTotals,
  readOverview,
  type Traffic,
} from "../../features/monitoring/overview.js";
import { countPausedOrZero } from "../../features/tenants/details.js";
import { iso, MINUTE } from "../../lib/time.js";
import { endpointLabel } from "../components/endpoint-label.js";
import { Field } from "../components/fields.js";
import { QueryForm } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { Card, Table } from "../components/parts.js";
import { ADMIN_PATH, basePathOf, type Ui, useUi } from "../ui.js";
import { type PageEnv, render } from "../visit.js";
import { PAUSING, PausedTenants } from "./pausing.js";
import { AddTenant, TenantSearch } from "./tenants.js";
import { TopPublishers, TopStorers } from "./top-tenants.js";

const INCIDENTS = `${ADMIN_PATH}/incidents`;

/** Says what is wrong, and what to do about it. */
function wordProblem(
  { t, format }: Ui,
  { code, value, isGuess }: Overview["problems"][number],
  isSharded: boolean,
): [what: string, cure: string] {
  const { problems: what, cures } = t.overview;
  const count = format.number(value ?? 0);
  switch (code) {
    case "shard_unreachable":
      return [what.unreachable, cures.unreachable];
    case "storage_filling":
    case "storage_full":
      if (isGuess) return [what[code](count), cures.setPlan];
      return [what[code](count), isSharded ? cures.storageSharded : cures.storage];
    case "upkeep_stalled":
      return [value ? what.stalled(format.time(iso(value))) : what.neverRan, cures.stalled];
    case "deliveries_late":
      return [what.late(format.span(value ?? 0)), cures.late];
    case "archive_failing":
      return [what[code], cures[code]];
    default:
      return [what[code](count), cures[code]];
  }
}

const Verdict: FC<Overview> = ({ problems, paused, shards, totals }) => {
  const ui = useUi();
  const words = ui.t.overview;
  const isSharded = shards.length > 1;
  const failing = totals?.live.endpoints.failing;
  const givenUp = totals?.live.givenUp;
  const verdict = (): [tone: string, title: string] => {
    if (problems.length + paused.length > 0) return ["bad", words.unwell];
    return failing || givenUp ? ["warn", words.wellItself] : ["good", words.well];
  };
  const [tone, title] = verdict();
  return (
    <>
      <div class={`notice stack ${tone}`}>
        <h2>{title}</h2>
        {paused.map(({ environment, since }) => (
          <p>
            <strong>
              {ui.t.pausing.problem(ui.t.environment[environment], ui.format.time(since ?? ""))}
            </strong>{" "}
            <a href={PAUSING}>{ui.t.pausing.link}</a>
          </p>
        ))}
        {problems.map((problem) => {
          const [what, cure] = wordProblem(ui, problem, isSharded);
          return (
            <p>
              <strong>{isSharded ? `${problem.shard}: ${what}` : what}</strong> {cure}
              {problem.code === "archive_failing" && <span lang="en"> {problem.detail}</span>}
            </p>
          );
        })}
        {totals && <p>{words.gathered(ui.format.timeAndDistance(iso(totals.gatheredAt)))}</p>}
      </div>
      {failing ? (
        <p class="notice warn">
          {words.liveFailing(ui.format.number(failing))}{" "}
          <a href={INCIDENTS}>{words.seeIncidents}</a>
        </p>
      ) : null}
      {givenUp ? (
        <p class="notice warn">
          {words.liveGivenUp(ui.format.number(givenUp))}{" "}
          <a href={`${INCIDENTS}?show=disabled`}>{words.seeIncidents}</a>
        </p>
      ) : null}
    </>
  );
};

/** These endpoints work, and their own settings make them slow, so they don't change the verdict. */
const Behind: FC<Overview["behind"]> = ({ count, longest }) => {
  const { t, format } = useUi();
  return (
    <div class="notice warn stack tight">
      <p>
        {t.overview.liveBehind(format.number(count))}{" "}
        <a href={`${INCIDENTS}?show=behind`}>{t.overview.seeIncidents}</a>
      </p>
      <ul class="named">
        {longest.map((endpoint) => {
          const { id, tenantId, tenantName } = endpoint;
          const siblings = longest.filter((other) => other.tenantId === tenantId);
          return (
            <li>
              {tenantName ?? tenantId}:{" "}
              <a href={`${basePathOf({ tenantId, environment: "live" })}/endpoints/${id}`}>
                {endpointLabel(endpoint, siblings)}
              </a>
            </li>
          );
        })}
      </ul>
    </div>
  );
};

const MetricsSnapshot: FC<{ totals: PlatformTotals }> = ({ totals }) => {
  const { t, format } = useUi();
  const words = t.overview;
  const since = format.time(iso(totals.attemptsSince));
  const rows: [Child, (traffic: Traffic) => number | string][] = [
    [words.events, ({ events }) => events],
    [words.succeeded(since), ({ succeeded }) => succeeded],
    [words.failed(since), ({ failed }) => failed],
    [words.pending, ({ pending }) => pending],
    [words.overdue, ({ overdueMs }) => (overdueMs > 0 ? format.span(overdueMs) : "–")],
    [<a href={INCIDENTS}>{words.failing}</a>, ({ endpoints }) => endpoints.failing],
    [
      <a href={`${INCIDENTS}?show=disabled`}>{words.disabled}</a>,
      ({ endpoints }) => endpoints.disabled,
    ],
    [words.healthy, ({ endpoints }) => endpoints.healthy],
  ];
  return (
    <>
      {totals.missing.length > 0 && (
        <p class="notice warn">{words.missing(totals.missing.join(", "))}</p>
      )}
      <Table class="figures" headings={[words.figure, t.environment.live, t.environment.test]}>
        {rows.map(([label, read]) => (
          <tr>
            <th scope="row">{label}</th>
            {[read(totals.live), read(totals.test)].map((value) => (
              <td>{typeof value === "number" ? format.number(value) : value}</td>
            ))}
          </tr>
        ))}
      </Table>
      <small>
        {totals.gatheredAt - totals.pendingCountedAt > MINUTE &&
          words.pendingCounted(format.timeAndDistance(iso(totals.pendingCountedAt)))}
      </small>
    </>
  );
};

const Storage: FC<Overview> = ({ shards, limitBytes, archive }) => {
  const { t, format } = useUi();
  const words = t.overview;
  const unreachable = shards.flatMap((shard) => ("unreachable" in shard ? [shard.name] : []));
  return (
    <Card title={words.storage}>
      {shards.map((shard) => {
        const name = shards.length > 1 ? shard.name : words.database;
        return (
          <div class="stack tight">
            <div class="row spread">
              <strong>{name}</strong>
              {"size" in shard ? (
                words.size(format.bytes(shard.size), format.bytes(limitBytes))
              ) : (
                <span class="badge bad">{words.unreachable}</span>
              )}
            </div>
            {"size" in shard ? (
              <meter value={shard.size} max={limitBytes} aria-label={name} />
            ) : (
              <small lang="en">{shard.unreachable}</small>
            )}
          </div>
        );
      })}
      {archive && (
        <div class="stack tight">
          <div class="row spread">
            <strong>{words.archive}</strong>
            {format.bytes(archive.bytes)}
          </div>
          <small>
            {words.archived(format.number(archive.events))}{" "}
            {unreachable.length > 0 && words.missing(unreachable.join(", "))}
          </small>
        </div>
      )}
    </Card>
  );
};

export const overviewPages = new Hono<PageEnv>().get("/", async (c) => {
  const { t } = c.var.ui;
  const [overview, pausedTenants] = await Promise.all([
    readOverview(c.var.rt),
    countPausedOrZero(c.var.rt),
  ]);
  const { totals } = overview;
  return render(
    c,
    <Page title={t.nav.overview} actions={<AddTenant />} refresh="slow">
      <Live id="verdict" class="stack tight" role="status">
        <Verdict {...overview} />
        <PausedTenants count={pausedTenants} />
        {overview.behind.count > 0 && <Behind {...overview.behind} />}
      </Live>
      <div class="card halves">
        <TenantSearch />
        <QueryForm to={`${ADMIN_PATH}/deliveries`} class="lookup">
          <Field name="reference" label={t.overview.findReference} />
          <button type="submit">{t.nav.search}</button>
        </QueryForm>
      </div>
      <Live id="figures" class="columns">
        <Card title={t.overview.traffic}>
          {totals ? (
            <MetricsSnapshot totals={totals} />
          ) : (
            <p class="muted">{t.overview.noSnapshot}</p>
          )}
        </Card>
        <Storage {...overview} />
        <TopPublishers publishers={overview.topPublishers} />
        <TopStorers storers={overview.topStorers} showsShard={overview.shards.length > 1} />
      </Live>
    </Page>,
  );
});
