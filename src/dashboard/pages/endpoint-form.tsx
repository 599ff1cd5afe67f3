import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { type Endpoint, EndpointInput, EndpointPatch } from "../../contract/endpoints.js";
import type { EventType } from "../../contract/event-types.js";
import { parse } from "../../contract/parse.js";
import { createEndpoint, patchEndpoint } from "../../operations/endpoints.js";
import { catalogOf } from "../../operations/event-types.js";
import { Choices, Field, Form } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { field, numberField } from "../forms/read.js";
import { refuseField } from "../forms/refusals.js";
import { done, submit } from "../forms/submit.js";
import { writerOnly } from "../guards.js";
import { homeOf, usePlace } from "../ui.js";
import { type PageEnv, render, type Visit, visitedEndpoint } from "../visit.js";

const ADVANCED = ["headers", "ordering", "max_in_flight", "rate_limit", "secret"];

const EndpointForm: FC<{ catalog: EventType[]; endpoint?: Endpoint }> = ({ catalog, endpoint }) => {
  const { t, home, sent } = usePlace();
  const words = t.form;
  const patterns = endpoint?.event_types ?? ["*"];
  const others = patterns
    .filter((pattern) => !catalog.some(({ name }) => name === pattern))
    .join(", ");
  const headers = Object.entries(endpoint?.headers ?? {}).map((header) => header.join(": "));
  const back = endpoint ? `${home}/endpoints/${endpoint.id}` : home;
  return (
    <Page title={endpoint ? words.editTitle : t.endpoints.add} narrow about={null}>
      <div class="card">
        <Form
          to={endpoint ? `${back}/edit` : `${home}/endpoints/new`}
          submit={endpoint ? t.forms.save : t.endpoints.add}
          cancel={back}
        >
          <Field
            name="url"
            type="url"
            label={t.endpoints.url}
            hint={words.urlHint}
            value={endpoint?.url}
          />
          <Field name="description" label={words.description} value={endpoint?.description} />
          {catalog.length > 0 && (
            <Choices
              name="picked"
              type="checkbox"
              legend={t.endpoints.events}
              hint={words.eventsHint}
              choices={catalog.map(({ name, description }) => ({ value: name, note: description }))}
              chosen={patterns}
            />
          )}
          <Field
            name="event_types"
            label={catalog.length > 0 ? words.otherTypes : t.endpoints.events}
            hint={
              catalog.length > 0
                ? words.otherTypesHint
                : `${words.otherTypesHint} ${words.noTypesHint}`
            }
            value={patterns.join() === "*" ? "" : others}
          />
          <details open={ADVANCED.some((name) => sent?.errors[name])}>
            <summary>{words.advanced}</summary>
            <div class="stack">
              <Field
                name="headers"
                type="textarea"
                label={words.headers}
                hint={words.headersHint}
                value={headers.join("\n")}
              />
              <Field
                name="ordering"
                label={words.ordering}
                options={words.orderings}
                value={endpoint?.ordering}
              />
              <Field
                name="max_in_flight"
                type="number"
                label={words.maxInFlight}
                value={endpoint?.max_in_flight ?? 1}
              />
              <Field
                name="rate_limit"
                type="number"
                label={words.rateLimit}
                hint={words.rateLimitHint}
                value={endpoint?.rate_limit}
              />
              {!endpoint && <Field name="secret" label={words.secret} hint={words.secretHint} />}
            </div>
          </details>
        </Form>
      </div>
    </Page>
  );
};

function readHeaders(c: Visit): Record<string, string> {
  const lines = (field(c, "headers") ?? "").split("\n").filter((line) => line.trim());
  const pairs = lines.map((line) => line.split(/:(.*)/s, 2).map((part) => part.trim()));
  const headers = Object.fromEntries(pairs.filter((pair) => pair.length === 2));
  if (Object.keys(headers).length < lines.length)
    throw refuseField("headers", c.var.ui.t.form.headerLine);
  return headers;
}

function readSettings(c: Visit): Partial<Record<keyof EndpointPatch, unknown>> {
  const typed = field(c, "event_types")?.split(/[\s,]+/) ?? [];
  const patterns = [...c.var.form.getAll("picked"), ...typed].filter(Boolean);
  return {
    url: field(c, "url") ?? "",
    description: field(c, "description") ?? null,
    event_types: patterns.length > 0 ? patterns : ["*"],
    headers: readHeaders(c),
    ordering: field(c, "ordering"),
    max_in_flight: numberField(c, "max_in_flight"),
    rate_limit: numberField(c, "rate_limit") ?? null,
  };
}

async function formFor(c: Visit, endpoint?: Endpoint): Promise<Child> {
  return (
    <EndpointForm catalog={await catalogOf(c.var.rt, c.var.account.tenant)} endpoint={endpoint} />
  );
}

export const endpointFormPages = new Hono<PageEnv>()
  .get("/new", writerOnly, async (c) => render(c, await formFor(c)))
  .post("/new", (c) =>
    submit(
      c,
      () => formFor(c),
      async () => {
        const { account } = c.var;
        const input = parse(EndpointInput, { ...readSettings(c), secret: field(c, "secret") });
        const { id, secret } = await createEndpoint(account, input);
        return { kind: "secret", secret, next: `${homeOf(account)}/endpoints/${id}` };
      },
    ),
  )
  .get("/:id/edit", writerOnly, async (c) =>
    render(c, await formFor(c, visitedEndpoint(c).endpoint)),
  )
  .post("/:id/edit", (c) => {
    const { endpoint, path } = visitedEndpoint(c);
    return submit(
      c,
      () => formFor(c, endpoint),
      async () => {
        await patchEndpoint(c.var.account, endpoint.id, parse(EndpointPatch, readSettings(c)));
        return done(path, c.var.ui.t.forms.saved);
      },
    );
  });
