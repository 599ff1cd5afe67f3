import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { type AdminDelivery, AdminDeliveryQuery } from "../../contract/deliveries.js";
import { EventId } from "../../contract/ids.js";
import { parse } from "../../contract/parse.js";
import { searchDeliveries } from "../../operations/deliveries.js";
import { lastResultOf, StatusBadge } from "../components/delivery-table.js";
import { Field, QueryForm } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { Empty, Pager, Table, Time } from "../components/parts.js";
import { TenantLink } from "../components/tenant-link.js";
import { field } from "../forms/read.js";
import { withoutNumberSign } from "../forms/references.js";
import { answerQuery } from "../forms/submit.js";
import { homeOf, useUi } from "../ui.js";
import type { PageEnv, Visit } from "../visit.js";

/** Each search looks into every tenant, so the page never asks often. */
const SearchPage: FC<{ children?: Child }> = ({ children }) => {
  const { t, here } = useUi();
  return (
    <Page title={t.deliverySearch.title} refresh={children ? "slow" : undefined}>
      <QueryForm class="filters" to={here.pathname}>
        <Field name="reference" label={t.deliverySearch.label} />
        <div class="row">
          <button type="submit">{t.nav.search}</button>
        </div>
      </QueryForm>
      <Live id="results" class="stack">
        {children}
      </Live>
    </Page>
  );
};

const Found: FC<{ deliveries: AdminDelivery[] }> = ({ deliveries }) => {
  const { t } = useUi();
  const { status, event, reference, result, created } = t.deliveries;
  return (
    <Table headings={[status, event, reference, t.audit.tenant, result, created]}>
      {deliveries.map((delivery) => {
        const { id, tenant_id: tenantId, environment } = delivery;
        return (
          <tr>
            <td>
              <StatusBadge delivery={delivery} />
            </td>
            <td class="type">
              <a href={`${homeOf({ tenantId, environment })}/deliveries/${id}`}>
                {delivery.event_type}
              </a>
            </td>
            <td>{delivery.reference}</td>
            <td class="whole">
              <TenantLink id={tenantId} environment={environment} />
            </td>
            <td>{lastResultOf(t, delivery)}</td>
            <td class="muted">
              <Time at={delivery.created_at} />
            </td>
          </tr>
        );
      })}
    </Table>
  );
};

async function answer(c: Visit): Promise<Child> {
  const words = c.var.ui.t.deliverySearch;
  const text = field(c, "reference");
  if (!text) return <SearchPage />;
  const query = parse(AdminDeliveryQuery, {
    reference: text,
    starting_after: field(c, "starting_after"),
  });
  const page = await searchDeliveries(
    c.var.rt,
    query,
    { ...query, reference: undefined, event_id: parse(EventId, text) },
    ...withoutNumberSign(text).map((reference) => ({ ...query, reference })),
  );
  return (
    <SearchPage>
      <div class="card">
        {page.data.length > 0 ? (
          <Found deliveries={page.data} />
        ) : (
          <Empty title={c.var.ui.t.deliveries.emptyTitle} text={words.none(text)} />
        )}
      </div>
      <Pager page={page} />
    </SearchPage>
  );
}

export const deliverySearchPages = new Hono<PageEnv>().get("/", (c) =>
  answerQuery(
    c,
    () => <SearchPage />,
    () => answer(c),
  ),
);
