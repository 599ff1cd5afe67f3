import { Hono } from "hono";
import type { FC } from "hono/jsx";
import type { Page as PageOf } from "../../contract/common.js";
import { type AdminEndpoint, AdminEndpointQuery } from "../../contract/endpoints.js";
import { parse } from "../../contract/parse.js";
import { listEndpointsAcrossTenants } from "../../operations/endpoints.js";
import { endpointLabel } from "../components/endpoint-label.js";
import { Page } from "../components/layout.js";
import { Empty, HealthBadge, Pager, Switch, Table, Time } from "../components/parts.js";
import { homeOf, useUi } from "../ui.js";
import { type PageEnv, render } from "../visit.js";

const FILTERS = {
  failing: { status: "enabled", failing: "true" },
  disabled: { status: "disabled" },
};

const Incidents: FC<{ show: keyof typeof FILTERS; page: PageOf<AdminEndpoint> }> = ({
  show,
  page,
}) => {
  const { t } = useUi();
  const words = t.admin;
  const options = { failing: words.failing, disabled: words.disabled };
  return (
    <Page title={t.nav.incidents} actions={<Switch name="show" value={show} options={options} />}>
      <div class="card">
        {page.data.length === 0 ? (
          <Empty title={words.calmTitle} text={words.calm} />
        ) : (
          <Table
            headings={[
              t.endpoints.url,
              words.tenant,
              t.endpoints.health,
              words.since,
              t.endpoint.inspect,
            ]}
          >
            {page.data.map((endpoint) => {
              const { tenant_id: tenantId, environment } = endpoint;
              const path = `${homeOf({ tenantId, environment })}/endpoints/${endpoint.id}`;
              return (
                <tr>
                  <td class="whole">
                    <a href={path}>{endpointLabel(endpoint, page.data)}</a>
                  </td>
                  <td class="whole">
                    {tenantId} <span class="badge">{t.environment[environment]}</span>
                  </td>
                  <td>
                    <HealthBadge endpoint={endpoint} />
                  </td>
                  <td class="muted">
                    <Time at={endpoint.disabled_at ?? endpoint.failing_since} />
                  </td>
                  <td>
                    <a href={`${path}/inspector`}>{t.endpoint.inspect}</a>
                  </td>
                </tr>
              );
            })}
          </Table>
        )}
      </div>
      <Pager page={page} />
    </Page>
  );
};

export const incidentPages = new Hono<PageEnv>().get("/", async (c) => {
  const show = c.req.query("show") === "disabled" ? "disabled" : "failing";
  const query = parse(AdminEndpointQuery, {
    ...FILTERS[show],
    starting_after: c.req.query("starting_after"),
  });
  return render(
    c,
    <Incidents show={show} page={await listEndpointsAcrossTenants(c.var.rt, query)} />,
  );
});
