import type { FC } from "hono/jsx";
import type { EndpointId } from "../../contract/ids.js";
import { type CatalogEntry, examplesIn } from "../../features/catalog/event-types.js";
import { exampleDraft, sendTestEvent } from "../../features/publishing/test-events.js";
import { indent } from "../../lib/json-text.js";
import { labelsById } from "../components/endpoint-label.js";
import { Field } from "../components/fields.js";
import { Form } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Card, Code, CopyButton, LinkButton } from "../components/parts.js";
import { field, numberField } from "../forms/read.js";
import { done, type FormResult } from "../forms/submit.js";
import { refuseField } from "../problems.js";
import { basePathOf, useAccount } from "../ui.js";
import type { Visit } from "../visit.js";

export function pathOfType(basePath: string, name: string): string {
  return `${basePath}/event-types?${new URLSearchParams({ type: name })}`;
}

const SendExample: FC<{ name: string; examples: string[] }> = ({ name, examples }) => {
  const { t, basePath, environment, canWrite, endpoints } = useAccount();
  const words = t.catalog;
  if (environment === "live") return <p>{words.notInLive}</p>;
  if (!canWrite) return <p>{words.notForReader}</p>;
  if (endpoints.length === 0) {
    return (
      <p>
        {words.noEndpoint} <a href={`${basePath}/endpoints/new`}>{t.endpoints.add}</a>
      </p>
    );
  }
  const targets = labelsById(endpoints);
  const numbers = Object.fromEntries(
    examples.map((_, index) => [index, words.nthExample(index + 1)]),
  );
  return (
    <Form to={pathOfType(basePath, name)} submit={words.send}>
      <Field name="endpoint_id" label={words.endpoint} hint={words.sendHint} options={targets} />
      {examples.length > 1 && <Field name="example" label={words.example} options={numbers} />}
    </Form>
  );
};

export const EventTypePage: FC<{ type: CatalogEntry }> = ({ type }) => {
  const { t, basePath } = useAccount();
  const words = t.catalog;
  const examples = examplesIn(type);
  const back = <LinkButton to={`${basePath}/event-types`} label={words.all} />;
  return (
    <Page title={type.name} subtitle={type.description} actions={back} narrow about={null}>
      {type.deprecated && <p class="notice warn">{words.deprecatedNote}</p>}
      {examples.map((example, index) => (
        <Card
          title={examples.length > 1 ? words.nthExample(index + 1) : words.example}
          aside={<CopyButton source={`example-${index}`} />}
        >
          <Code id={`example-${index}`} text={indent(example)} />
        </Card>
      ))}
      <Card title={words.sendTitle}>
        {examples.length > 0 ? (
          <SendExample name={type.name} examples={examples} />
        ) : (
          <p>{words.noExample}</p>
        )}
      </Card>
      <Card title={words.schema} aside={type.schema && <CopyButton source="schema" />}>
        <p>
          {!type.schema ? words.noSchema : type.enforce ? words.isEnforced : words.isNotEnforced}
        </p>
        {type.schema && <Code id="schema" text={indent(type.schema)} />}
      </Card>
    </Page>
  );
};

interface ExampleChoice {
  index: number;
  endpointId: EndpointId;
}

export function readExampleChoice(c: Visit, type: CatalogEntry): ExampleChoice {
  const { ui } = c.var;
  const words = ui.t.catalog;
  const index = numberField(c, "example") ?? 0;
  if (!examplesIn(type)[index]) throw refuseField("example", words.noExample);
  const endpoint = ui.account?.endpoints.find(({ id }) => id === field(c, "endpoint_id"));
  if (!endpoint) throw refuseField("endpoint_id", words.endpointGone);
  return { index, endpointId: endpoint.id };
}

export async function sendExample(
  c: Visit,
  type: CatalogEntry,
  { index, endpointId }: ExampleChoice,
): Promise<FormResult> {
  const { account, ui } = c.var;
  const draft = await exampleDraft(account, type.name, index);
  const { id } = await sendTestEvent(account, endpointId, draft);
  return done(`${basePathOf(account)}/deliveries/${id}`, ui.t.catalog.queued(type.name));
}
