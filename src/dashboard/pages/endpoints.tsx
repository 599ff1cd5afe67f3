import { Hono } from "hono";
import type { FC } from "hono/jsx";
import type { Totals } from "../../operations/stats.js";
import { recentTotals } from "../../operations/stats.js";
import { endpointLabel } from "../components/endpoint-label.js";
import { Page } from "../components/layout.js";
import { Empty, EventTypes, HealthBadge, Table } from "../components/parts.js";
import { usePlace } from "../ui.js";
import { type PageEnv, render } from "../visit.js";

const EndpointList: FC<{ totals: Totals[] }> = ({ totals }) => {
  const { t, format, home, endpoints, canWrite } = usePlace();
  const words = t.endpoints;
  const add = canWrite && (
    <a class="button primary" href={`${home}/endpoints/new`}>
      {words.add}
    </a>
  );
  return (
    <Page title={t.nav.endpoints} actions={endpoints.length > 0 && add}>
      <div class="card">
        {endpoints.length === 0 ? (
          <Empty title={words.emptyTitle} text={words.empty}>
            {add}
          </Empty>
        ) : (
          <Table headings={[words.url, words.health, words.events, words.lastDay]}>
            {endpoints.map((endpoint) => {
              const recent = totals.find(({ endpointId }) => endpointId === endpoint.id);
              return (
                <tr>
                  <td class="whole">
                    <a href={`${home}/endpoints/${endpoint.id}`}>
                      {endpointLabel(endpoint, endpoints)}
                    </a>
                    {endpoint.description && <small>{endpoint.description}</small>}
                  </td>
                  <td>
                    <HealthBadge endpoint={endpoint} isActive={Boolean(recent?.succeeded)} />
                  </td>
                  <td>
                    <EventTypes patterns={endpoint.event_types} most={3} />
                  </td>
                  <td class="whole muted">
                    {recent
                      ? words.totals(format.number(recent.succeeded), format.number(recent.failed))
                      : words.noAttempts}
                  </td>
                </tr>
              );
            })}
          </Table>
        )}
      </div>
    </Page>
  );
};

export const endpointListPages = new Hono<PageEnv>().get("/", async (c) =>
  render(c, <EndpointList totals={await recentTotals(c.var.account)} />),
);
