import { raw } from "hono/html";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { OpenApiDocument } from "../api/openapi.js";
import {
  MAX_BATCH_EVENTS,
  MAX_DATA_BYTES,
  MAX_NESTING,
  MAX_REQUEST_BYTES,
} from "../contract/limits.js";
import { PROBLEMS } from "../contract/problem.js";
import { THEME } from "../ui/theme.js";
import { type Components, type Field, fieldOf, fieldsOf, type Schema } from "./fields.js";

type Content = { content?: Record<string, { schema: Schema }> };

interface Operation {
  operationId: string;
  tags: string[];
  summary: string;
  description: string;
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: Content;
  responses: Record<string, Content>;
}

const STYLE = `${THEME}
body { display: grid; grid-template-columns: 270px minmax(0, 860px); gap: 32px; padding: 24px; }
nav { position: sticky; top: 24px; max-height: calc(100vh - 48px); overflow: auto; font-size: 0.9rem; }
nav a { display: block; padding: 3px 0; text-decoration: none; }
nav strong { display: block; margin-top: 14px; }
h2 { font-size: 1.3rem; margin-top: 24px; }
table { table-layout: fixed; font-size: 0.9rem; overflow-wrap: anywhere; }
@media (max-width: 800px) {
  body { display: block; padding: 12px; }
  nav { position: static; max-height: 40vh; margin-bottom: 24px; }
}`;

function Fields({ title, fields }: { title: string; fields: Field[] }): JSX.Element | null {
  if (fields.length === 0) return null;
  return (
    <table>
      <thead>
        <tr>
          <th>{title}</th>
          <th>Type</th>
          <th>Notes</th>
        </tr>
      </thead>
      <tbody>
        {fields.map(({ name, type, required, notes }) => (
          <tr>
            <td>
              <code>{name}</code> {required && <span class="badge">required</span>}
            </td>
            <td class="muted">{type}</td>
            <td>{notes}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

type Located = Operation & { method: string; path: string };

function OperationCard({
  operation,
  components,
}: {
  operation: Located;
  components: Components;
}): JSX.Element {
  const parameters = (place: string): Field[] =>
    (operation.parameters ?? [])
      .filter((parameter) => parameter.in === place && !parameter.name.startsWith("Recado-"))
      .map(({ name, schema, required }) => fieldOf(name, schema, required ?? false, components));
  const fields = (body: Content | undefined): Field[] =>
    fieldsOf(body?.content?.["application/json"]?.schema ?? {}, components);
  const [status, response] = Object.entries(operation.responses)[0] ?? [];
  return (
    <section class="card stack" id={operation.operationId}>
      <h3>{operation.summary}</h3>
      <pre>{`${operation.method.toUpperCase()} ${operation.path}`}</pre>
      <p>{operation.description}</p>
      <Fields title="Header" fields={parameters("header")} />
      <Fields title="Query" fields={parameters("query")} />
      <Fields title="Body" fields={fields(operation.requestBody)} />
      <details>
        <summary>Response: {status}</summary>
        <Fields
          title="Field"
          fields={fields(response).map((field) => ({ ...field, required: false }))}
        />
      </details>
    </section>
  );
}

function Basics(): JSX.Element {
  return (
    <section class="card stack" id="basics">
      <p>
        Send <code>Authorization: Bearer &lt;key&gt;</code>. A tenant key reaches its own tenant and
        environment. A platform key also sends <code>Recado-Tenant</code>, and ADMIN_TOKEN sends
        that and <code>Recado-Environment</code> (<code>test</code> or <code>live</code>).
      </p>
      <p>
        Bodies are JSON, and unknown fields are refused. Times are ISO 8601. Ids are opaque, and
        responses may gain fields, error codes and enum values. A list is{" "}
        <code>{"{data, has_more}"}</code>: pass its last id as <code>starting_after</code>. A list
        of large items may hold fewer than <code>limit</code>.
      </p>
      <p>
        Limits: {MAX_DATA_BYTES / 1024} KiB and {MAX_NESTING} levels of <code>data</code>,{" "}
        {MAX_REQUEST_BYTES / 1024} KiB per request, {MAX_BATCH_EVENTS} events per batch. This page
        is drawn from <a href="/openapi.json">openapi.json</a>.
      </p>
    </section>
  );
}

function Errors(): JSX.Element {
  return (
    <section class="card stack">
      <p>
        An error is <code>application/problem+json</code>, with a stable <code>code</code>, a{" "}
        <code>detail</code>, and <code>errors</code> by field. A 429 or 503 carries{" "}
        <code>Retry-After</code>.
      </p>
      <table>
        <thead>
          <tr>
            <th>Code</th>
            <th>Status</th>
            <th>Meaning</th>
          </tr>
        </thead>
        <tbody>
          {Object.entries(PROBLEMS).map(([code, [status, title]]) => (
            <tr id={code}>
              <td>
                <code>{code}</code>
              </td>
              <td>{status}</td>
              <td>{title}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** The API reference, drawn from the OpenAPI document with no script. */
export function Reference({ document }: { document: OpenApiDocument }): JSX.Element {
  const components = (document.components?.schemas ?? {}) as Components;
  const operations = Object.entries(document.paths ?? {}).flatMap(([path, methods]) =>
    Object.entries(methods as Record<string, Operation>).map(([method, operation]) => ({
      ...operation,
      method,
      path,
    })),
  );
  const groups = [...Map.groupBy(operations, (operation) => operation.tags[0])];
  return (
    <>
      {raw("<!doctype html>")}
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>Recado API reference</title>
          <style>{raw(STYLE)}</style>
        </head>
        <body>
          <nav aria-label="Contents">
            <a href="#basics">Basics</a>
            <a href="#errors">Errors</a>
            {groups.map(([tag, members]) => (
              <>
                <strong>{tag}</strong>
                {members.map(({ operationId, summary }) => (
                  <a href={`#${operationId}`}>{summary}</a>
                ))}
              </>
            ))}
          </nav>
          <main class="stack">
            <h1>Recado API reference</h1>
            <Basics />
            {groups.map(([tag, members]) => (
              <>
                <h2>{tag}</h2>
                {members.map((operation) => (
                  <OperationCard operation={operation} components={components} />
                ))}
              </>
            ))}
            <h2 id="errors">Errors</h2>
            <Errors />
          </main>
        </body>
      </html>
    </>
  );
}
