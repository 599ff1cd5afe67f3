import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { DeliveryQuery } from "../../contract/deliveries.js";
import { parse } from "../../contract/parse.js";
import { iso } from "../../lib/time.js";
import { listDeliveries } from "../../operations/deliveries.js";
import { pollEvents } from "../../operations/events.js";
import { DeliveryTable } from "../components/delivery-table.js";
import { endpointLabel } from "../components/endpoint-label.js";
import { Field, PeriodFields, QueryForm } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Empty, Pager } from "../components/parts.js";
import { readPeriod } from "../forms/read.js";
import { answerQuery } from "../forms/submit.js";
import { usePlace } from "../ui.js";
import type { PageEnv, Visit } from "../visit.js";

const FILTERS = ["endpoint_id", "status", "reference", "created_after", "created_before"] as const;

const DeliveryList: FC<{ children?: Child }> = ({ children }) => {
  const { t, home, here, endpoints } = usePlace();
  const words = t.deliveries;
  const filter = (name: (typeof FILTERS)[number]): { name: string; value: string | null } => ({
    name,
    value: here.searchParams.get(name),
  });
  const urls = Object.fromEntries(endpoints.map((one) => [one.id, endpointLabel(one, endpoints)]));
  return (
    <Page title={t.nav.deliveries}>
      <QueryForm class="filters" to={`${home}/deliveries`}>
        <Field
          {...filter("endpoint_id")}
          label={words.endpoint}
          options={{ "": words.any, ...urls }}
        />
        <Field
          {...filter("status")}
          label={words.status}
          options={{ "": words.any, ...t.status }}
        />
        <Field {...filter("reference")} label={words.reference} />
        <PeriodFields names={["created_after", "created_before"]} />
        <div class="row">
          <button type="submit">{words.filter}</button>
          {here.search && <a href={`${home}/deliveries`}>{words.clear}</a>}
        </div>
      </QueryForm>
      {children}
    </Page>
  );
};

/** Why nothing was found. For a reference alone, that is the answer to "why didn't it arrive?" */
async function emptyState(c: Visit, query: DeliveryQuery): Promise<Child> {
  const words = c.var.ui.t.deliveries;
  const { reference } = query;
  const filters = FILTERS.filter((name) => query[name]);
  if (!reference || filters.length > 1) {
    return (
      <Empty title={words.emptyTitle} text={filters.length > 0 ? words.noMatch : words.empty} />
    );
  }
  const { data: bodies } = await pollEvents(c.var.account, { reference, order: "desc", limit: 3 });
  return (
    <Empty
      title={words.emptyTitle}
      text={words[bodies.length > 0 ? "unsubscribed" : "neverPublished"](reference)}
    >
      {bodies.map((body) => (
        <pre>{body}</pre>
      ))}
    </Empty>
  );
}

async function listPage(c: Visit): Promise<Child> {
  const given = (name: string): string | undefined => c.req.query(name)?.trim() || undefined;
  const { since, until } = await readPeriod(c, ["created_after", "created_before"]);
  const query = parse(DeliveryQuery, {
    ...Object.fromEntries([...FILTERS, "starting_after"].map((name) => [name, given(name)])),
    // The API's two bounds are exclusive.
    created_after: since && iso(Date.parse(since) - 1),
    created_before: until && iso(Date.parse(until) + 1),
  });
  const page = await listDeliveries(c.var.account, {
    ...query,
    statuses: query.status && [query.status],
  });
  return (
    <DeliveryList>
      <div class="card">
        {page.data.length > 0 ? (
          <DeliveryTable deliveries={page.data} />
        ) : (
          await emptyState(c, query)
        )}
      </div>
      <Pager page={page} />
    </DeliveryList>
  );
}

export const deliveryListPages = new Hono<PageEnv>().get("/", (c) =>
  answerQuery(
    c,
    () => <DeliveryList />,
    () => listPage(c),
  ),
);
