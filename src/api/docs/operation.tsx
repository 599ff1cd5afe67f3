import type { JSX } from "hono/jsx/jsx-runtime";
import { openApiDocument } from "../openapi.js";
import type { Route } from "../route.js";
import { EXAMPLES } from "./examples/all.js";
import { Exchange, Keep } from "./exchange.js";
import { type Components, type Field, fieldOf, fieldsOf, type Schema } from "./fields.js";

type Content = { content?: Record<string, { schema: Schema }> };

interface Operation {
  description: string;
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: Content;
  responses: Record<string, Content>;
}

interface FieldsProps {
  title: string;
  fields: Field[];
  isFolded?: boolean;
}

function Fields({ title, fields, isFolded }: FieldsProps): JSX.Element | null {
  if (fields.length === 0) return null;
  return (
    <details open={!isFolded}>
      <summary>{title}</summary>
      <ul class="fields">
        {fields.map(({ name, type, required, notes, pattern }) => (
          <li>
            <code>{name}</code> <span class="muted">{type}</span>{" "}
            {required && <span class="badge">required</span>}
            {notes && <p>{notes}</p>}
            {pattern && (
              <p>
                Pattern: <code>{pattern}</code>
              </p>
            )}
          </li>
        ))}
      </ul>
    </details>
  );
}

export function OperationCard({ base, route }: { base: string; route: Route }): JSX.Element {
  const document = openApiDocument();
  const components = (document.components?.schemas ?? {}) as Components;
  const operation = document.paths?.[route.path]?.[route.method] as Operation;
  const parameters = (location: string): Field[] =>
    (operation.parameters ?? [])
      .filter((parameter) => parameter.in === location)
      .map(({ name, schema, required }) => fieldOf(name, schema, required ?? false, components));
  const fields = (body: Content | undefined): Field[] =>
    fieldsOf(body?.content?.["application/json"]?.schema ?? {}, components);
  const answer = fields(operation.responses[route.status ?? 200]);
  const example = EXAMPLES[route.name];
  return (
    <section class="card stack" id={route.name}>
      <h3>{route.summary}</h3>
      <p>
        <span class="badge">{route.method.toUpperCase()}</span> <code>{route.path}</code>
      </p>
      <p>
        {operation.description}
        {example?.needs && <span class="keep">The example needs {example.needs}.</span>}
        {example?.keep && <Keep {...example.keep} />}
      </p>
      <div class="split">
        {example && <Exchange base={base} route={route} example={example} />}
        <div class="stack">
          <Fields title="Path" fields={parameters("path")} />
          <Fields title="Query" fields={parameters("query")} />
          <Fields title="Body" fields={fields(operation.requestBody)} />
          <Fields title="Headers" fields={parameters("header")} isFolded />
          <Fields
            title="Fields of the answer"
            fields={answer.map((field) => ({ ...field, required: false }))}
            isFolded
          />
        </div>
      </div>
    </section>
  );
}
