import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { PageQuery } from "../../contract/common.js";
import { parse } from "../../contract/parse.js";
import { listArchivingAccounts } from "../../features/archive/accounts.js";
import { type FoundDelivery, searchLog } from "../../features/history/delivery-log.js";
import { searchUnmatched } from "../../features/history/unmatched.js";
import { type TenantNames, tenantNamesOf } from "../../features/tenants/details.js";
import { lastResultOf } from "../components/delivery-table.js";
import { endpointLabel, type NamedEndpoint } from "../components/endpoint-label.js";
import { Field } from "../components/fields.js";
import { QueryForm } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { Card, Empty, Pager, Table, TimeCell } from "../components/parts.js";
import { StateBadge } from "../components/state-badge.js";
import { TenantLink } from "../components/tenant-link.js";
import { UnmatchedEvents } from "../components/unmatched.js";
import { field } from "../forms/read.js";
import { readNames } from "../forms/references.js";
import { answerQuery } from "../forms/submit.js";
import { basePathOf, useUi } from "../ui.js";
import type { PageEnv, Visit } from "../visit.js";
import { ArchiveLinks, likeliest } from "./archive-links.js";

/** Each search looks into every tenant, so the page never asks often. */
const SearchPage: FC<{ children?: Child }> = ({ children }) => {
  const { t, here } = useUi();
  return (
    <Page title={t.deliverySearch.title} refresh={children ? "slow" : undefined}>
      <QueryForm class="filters" to={here.pathname}>
        <Field name="reference" label={t.deliveries.referenceOrId} />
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

const Found: FC<{ deliveries: FoundDelivery[]; tenants: TenantNames }> = ({
  deliveries,
  tenants,
}) => {
  const { t } = useUi();
  const { status, event, reference, endpoint, result, created } = t.deliveries;
  const endpointOf = ({ endpoint_id, endpointUrl }: FoundDelivery): NamedEndpoint => ({
    id: endpoint_id,
    url: endpointUrl,
    description: null,
  });
  return (
    <Table headings={[status, event, reference, t.audit.tenant, endpoint, result, created]}>
      {deliveries.map((delivery) => {
        const { id, tenantId, environment, event_type: type } = delivery;
        const siblings = deliveries.filter((row) => row.tenantId === tenantId).map(endpointOf);
        return (
          <tr>
            <td>
              <StateBadge delivery={delivery} />
            </td>
            <td class="type">
              {delivery.isTenantDeleting ? (
                type
              ) : (
                <a href={`${basePathOf(delivery)}/deliveries/${id}`}>{type}</a>
              )}
            </td>
            <td>{delivery.reference}</td>
            <td class="whole who">
              <TenantLink id={tenantId} environment={environment} names={tenants} />
            </td>
            <td class="whole muted">{endpointLabel(endpointOf(delivery), siblings)}</td>
            <td>{lastResultOf(t, delivery)}</td>
            <TimeCell at={delivery.created_at} />
          </tr>
        );
      })}
    </Table>
  );
};

async function answer(c: Visit): Promise<Child> {
  const { rt, ui } = c.var;
  const names = readNames(c);
  if (!names) return <SearchPage />;
  const query = parse(PageQuery, { starting_after: field(c, "starting_after") });
  const [page, unmatched, archives] = await Promise.all([
    searchLog(rt, names, query),
    query.starting_after ? { data: [], has_more: false } : searchUnmatched(rt, names),
    listArchivingAccounts(rt),
  ]);
  const found = [...page.data, ...unmatched.data];
  const linked = likeliest(archives, found);
  const tenantIds = [...found, ...linked].map(({ tenantId }) => tenantId);
  const tenants = await tenantNamesOf(rt, tenantIds);
  return (
    <SearchPage>
      <UnmatchedEvents page={unmatched} tenants={tenants} />
      {found.length === 0 && (
        <div class="card">
          {archives.length > 0 ? (
            <Empty title={ui.t.archive.notRecentTitle} text={ui.t.archive.noneRecent(names.id)} />
          ) : (
            <Empty title={ui.t.deliveries.emptyTitle} text={ui.t.deliverySearch.none(names.id)} />
          )}
        </div>
      )}
      {page.data.length > 0 && (
        <Card title={ui.t.nav.deliveries}>
          <Found deliveries={page.data} tenants={tenants} />
        </Card>
      )}
      <Pager page={page} />
      {archives.length > 0 && (
        <ArchiveLinks accounts={linked} total={archives.length} text={names.id} tenants={tenants} />
      )}
    </SearchPage>
  );
}

export const deliverySearchPages = new Hono<PageEnv>().get("/", (c) =>
  answerQuery(c, () => <SearchPage />, answer),
);
