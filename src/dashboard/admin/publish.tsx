import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { EventInput } from "../../contract/events.js";
import { parse } from "../../contract/parse.js";
import { parseData } from "../../http/json-body.js";
import { minify } from "../../lib/json-text.js";
import { ADMIN } from "../../operations/access.js";
import { catalogOf } from "../../operations/event-types.js";
import { publish } from "../../operations/publishing/publish.js";
import { Field, Form } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { field } from "../forms/read.js";
import { done, submit } from "../forms/submit.js";
import { operatorOnly } from "../guards.js";
import { homeOf } from "../ui.js";
import { type PageEnv, render, type Visit } from "../visit.js";

const SAMPLE = {
  name: "order.paid",
  example: { order: { id: "ord_81", number: 2207, status: "paid" } },
};

async function publishPage(c: Visit): Promise<Child> {
  const {
    account,
    ui: { t },
  } = c.var;
  const catalog = await catalogOf(account, account.tenant);
  const sample = catalog.find(({ example }) => example) ?? SAMPLE;
  return (
    <Page title={t.nav.publishTitle} subtitle={t.admin.publishIntro} narrow>
      <div class="card">
        <Form to={`${homeOf(account)}/publish`} submit={t.admin.publish}>
          <Field
            name="type"
            label={t.admin.type}
            value={sample.name}
            hint={catalog.map(({ name }) => name).join(", ")}
          />
          <Field name="reference" label={t.deliveries.reference} />
          <Field
            name="data"
            type="textarea"
            label={t.admin.data}
            value={JSON.stringify(sample.example, null, 2)}
          />
        </Form>
      </div>
    </Page>
  );
}

export const publishPages = new Hono<PageEnv>()
  .use(operatorOnly)
  .get("/", async (c) => render(c, await publishPage(c)))
  .post("/", (c) =>
    submit(
      c,
      () => publishPage(c),
      async () => {
        const { account } = c.var;
        const text = field(c, "data") ?? "";
        const input = parse(EventInput, {
          type: field(c, "type"),
          reference: field(c, "reference"),
          data: parseData(text),
        });
        const [event] = await publish(account, ADMIN, {
          named: { tenant: account.tenantId, environment: account.environment },
          items: [{ read: () => ({ ...input, data: minify(text) }) }],
          inBatch: false,
        });
        return done(
          `${homeOf(account)}/deliveries`,
          c.var.ui.t.deliveryDone[event?.deliveries ? "published" : "unmatched"],
        );
      },
    ),
  );
