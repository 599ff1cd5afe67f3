import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { DeliveryQuery } from "../../contract/deliveries.js";
import { parse } from "../../contract/parse.js";
import { iso } from "../../lib/time.js";
import { listDeliveries } from "../../operations/deliveries.js";
import { typeNamesOf } from "../../operations/event-types.js";
import { pollEvents } from "../../operations/events.js";
import { findEvents } from "../../operations/history.js";
import { DeliveryTable } from "../components/delivery-table.js";
import { endpointLabel } from "../components/endpoint-label.js";
import { FilteredList } from "../components/filtered-list.js";
import { Field, PeriodFields } from "../components/forms.js";
import { Page } from "../components/layout.js";
import type { Pace } from "../components/live.js";
import { Empty, Pager, Time } from "../components/parts.js";
import { paceFor } from "../delivery-story.js";
import { field, gather, readPeriod } from "../forms/read.js";
import { withoutNumberSign } from "../forms/references.js";
import { answerQuery } from "../forms/submit.js";
import { homeOf, usePlace } from "../ui.js";
import type { PageEnv, Visit } from "../visit.js";

const FIELDS = ["endpoint_id", "status", "event_type", "reference"];
const PERIOD: [string, string] = ["created_after", "created_before"];
const FILTERS = [...FIELDS, ...PERIOD];

const Filters: FC<{ types: string[] }> = ({ types }) => {
  const { t, here, endpoints } = usePlace();
  const words = t.deliveries;
  const chosen = here.searchParams.get("endpoint_id");
  const labels = Object.fromEntries(
    endpoints.map((one) => [one.id, endpointLabel(one, endpoints)]),
  );
  const deleted = chosen ? { [chosen]: words.deletedEndpoint } : {};
  const { pending, delivered, canceled } = t.status;
  const failures = { failing: words.failing, exhausted: words.outOfRetries };
  return (
    <>
      <Field
        name="endpoint_id"
        label={words.endpoint}
        options={{ "": words.any, ...deleted, ...labels }}
      />
      <Field
        name="status"
        label={words.status}
        options={{ "": words.any, pending, delivered, ...failures, canceled }}
      />
      <Field name="event_type" label={words.type} suggestions={types} />
      <Field name="reference" label={words.reference} />
      <PeriodFields names={PERIOD} hints={[undefined, t.forms.wholeDay]} />
    </>
  );
};

async function listPage(c: Visit, results?: Child, refresh?: Pace): Promise<Child> {
  const { account, ui } = c.var;
  const types = await typeNamesOf(account, account.tenant);
  return (
    <Page title={ui.t.nav.deliveries} refresh={refresh}>
      <FilteredList names={FILTERS} fields={<Filters types={types} />}>
        {results}
      </FilteredList>
    </Page>
  );
}

/** Why nothing was found. For a reference alone, that is the answer to "why didn't it arrive?" */
async function emptyState(c: Visit, reference: string | undefined): Promise<Child> {
  const { account, ui } = c.var;
  const words = ui.t.deliveries;
  const inUse = FILTERS.filter((name) => field(c, name)).length;
  if (!reference || inUse > 1)
    return <Empty title={words.emptyTitle} text={inUse > 0 ? words.noMatch : words.empty} />;
  const pages = await Promise.all(
    [reference, ...withoutNumberSign(reference)].map((one) =>
      pollEvents(account, { reference: one, order: "desc", limit: 5 }),
    ),
  );
  const ids = pages.flatMap(({ data }) => data.map(({ id }) => id));
  const events = (await findEvents(account, ids)).sort((a, b) => b.receivedAt - a.receivedAt);
  return (
    <Empty
      title={words.emptyTitle}
      text={words[events.length > 0 ? "unsubscribed" : "neverPublished"](reference)}
    >
      {events.map(({ id, type, receivedAt }) => (
        <p>
          <a href={`${homeOf(account)}/events/${id}`}>{type}</a> · <Time at={iso(receivedAt)} />
        </p>
      ))}
    </Empty>
  );
}

async function readQuery(c: Visit): Promise<DeliveryQuery> {
  const given = Object.fromEntries(
    [...FIELDS, "starting_after"].map((name) => [name, field(c, name)]),
  );
  // To a reader, a delivery has failed long before its retries run out.
  const failing = given.status === "failing" ? { status: undefined, failing: "true" } : {};
  const { query, period } = await gather(c, {
    query: () => parse(DeliveryQuery, { ...given, ...failing }),
    period: () => readPeriod(c, PERIOD),
  });
  // The API's two bounds are exclusive.
  return {
    ...query,
    created_after: period.since && iso(Date.parse(period.since) - 1),
    created_before: period.until && iso(Date.parse(period.until) + 1),
  };
}

async function answer(c: Visit): Promise<Child> {
  const query = await readQuery(c);
  const filter = { ...query, statuses: query.status && [query.status] };
  const others = withoutNumberSign(query.reference).map((reference) => ({ ...filter, reference }));
  const page = await listDeliveries(c.var.account, filter, ...others);
  const results = (
    <>
      <div class="card">
        {page.data.length > 0 ? (
          <DeliveryTable deliveries={page.data} />
        ) : (
          await emptyState(c, query.reference)
        )}
      </div>
      <Pager page={page} />
    </>
  );
  return listPage(c, results, paceFor(page.data));
}

export const deliveryListPages = new Hono<PageEnv>().get("/", (c) =>
  answerQuery(
    c,
    () => listPage(c),
    () => answer(c),
  ),
);
