import { Hono } from "hono";
import type { FC } from "hono/jsx";
import type { Delivery } from "../../contract/deliveries.js";
import type { Endpoint, Inspection } from "../../contract/endpoints.js";
import { parse } from "../../contract/parse.js";
import { type Stats, StatsQuery } from "../../contract/stats.js";
import { listDeliveries } from "../../operations/deliveries.js";
import { inspectEndpoint } from "../../operations/endpoints.js";
import { endpointStats } from "../../operations/stats.js";
import { Chart } from "../components/chart.js";
import { DeliveryTable } from "../components/delivery-table.js";
import { endpointLabel } from "../components/endpoint-label.js";
import { Action } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Card, EventTypes, Facts, HealthBadge, Time } from "../components/parts.js";
import { RotationAdvice } from "../components/secret-page.js";
import { usePlace, useUi } from "../ui.js";
import { type PageEnv, render, type VisitedEndpoint, visitedEndpoint } from "../visit.js";

const Actions: FC<VisitedEndpoint> = ({ endpoint, path }) => {
  const { t, role } = useUi();
  const words = t.endpoint;
  return (
    <>
      <Action to={`${path}/test`} label={words.test} look="primary" />
      <a class="button" href={`${path}/edit`}>
        {words.edit}
      </a>
      <a class="button" href={`${path}/recover`}>
        {words.recover}
      </a>
      {endpoint.status === "enabled" ? (
        <Action to={`${path}/disable`} label={words.disable} />
      ) : (
        <a class="button" href={`${path}/enable`}>
          {words.enable}
        </a>
      )}
      {role === "operator" && (
        <a class="button" href={`${path}/inspector`}>
          {words.inspect}
        </a>
      )}
      <a class="button danger" href={`${path}/delete`}>
        {words.delete}
      </a>
    </>
  );
};

const Settings: FC<{ endpoint: Endpoint; inspection: Inspection }> = ({ endpoint, inspection }) => {
  const { t, format } = useUi();
  const { disable_at, pending, last_success_at } = inspection;
  return (
    <Card
      title={t.endpoint.settings}
      aside={<HealthBadge endpoint={endpoint} isActive={Boolean(last_success_at)} />}
    >
      <Facts
        facts={[
          [t.endpoints.url, endpoint.url],
          [t.endpoints.events, <EventTypes patterns={endpoint.event_types} />],
          [t.endpoint.pending, format.number(pending)],
          [t.endpoint.disableAt, disable_at && format.timeAndDistance(disable_at)],
          [t.form.headers, Object.keys(endpoint.headers).join(", ")],
          [t.form.ordering, endpoint.ordering === "strict" && t.form.orderings.strict],
          [t.form.maxInFlight, format.number(endpoint.max_in_flight)],
          [
            t.form.rateLimit,
            endpoint.rate_limit ? format.number(endpoint.rate_limit) : t.form.noLimit,
          ],
          [t.endpoint.created, <Time at={endpoint.created_at} />],
          [t.admin.id, <code>{endpoint.id}</code>],
        ]}
      />
    </Card>
  );
};

const Secret: FC<VisitedEndpoint> = ({ endpoint: { rotation_ends_at: endsAt }, path }) => {
  const { t, format, canWrite } = usePlace();
  const words = t.endpoint;
  return (
    <Card title={words.secret}>
      <p class="muted">
        {endsAt ? words.rotating(format.timeAndDistance(endsAt)) : words.secretHidden}
      </p>
      {endsAt && <RotationAdvice />}
      {canWrite && (
        <div class="row">
          <a class="button" href={`${path}/rotate`}>
            {words.rotate}
          </a>
          {endsAt && <Action to={`${path}/finish`} label={words.finish} />}
        </div>
      )}
    </Card>
  );
};

interface Props extends VisitedEndpoint {
  inspection: Inspection;
  stats: Stats;
  recent: Delivery[];
}

const EndpointPage: FC<Props> = ({ inspection, stats, recent, ...visited }) => {
  const { t, home, canWrite, endpoints } = usePlace();
  const { endpoint } = visited;
  return (
    <Page
      title={endpointLabel(endpoint, endpoints)}
      subtitle={endpoint.description}
      about={endpoint.id}
      actions={canWrite && <Actions {...visited} />}
    >
      <div class="columns">
        <Chart stats={stats} />
        <div class="stack">
          <Settings endpoint={endpoint} inspection={inspection} />
          <Secret {...visited} />
        </div>
      </div>
      <Card
        title={t.endpoint.recent}
        aside={<a href={`${home}/deliveries?endpoint_id=${endpoint.id}`}>{t.endpoint.seeAll}</a>}
      >
        {recent.length > 0 ? (
          <DeliveryTable deliveries={recent} ofOneEndpoint />
        ) : (
          <p class="muted">{t.deliveries.empty}</p>
        )}
      </Card>
    </Page>
  );
};

export const endpointPages = new Hono<PageEnv>().get("/:id", async (c) => {
  const { account } = c.var;
  const visited = visitedEndpoint(c);
  const { id } = visited.endpoint;
  const [inspection, stats, recent] = await Promise.all([
    inspectEndpoint(account, id),
    endpointStats(account, id, parse(StatsQuery, { interval: c.req.query("interval") })),
    listDeliveries(account, { endpoint_id: id, limit: 10 }),
  ]);
  return render(
    c,
    <EndpointPage {...visited} inspection={inspection} stats={stats} recent={recent.data} />,
  );
});
