import { raw } from "hono/html";
import type { JSX } from "hono/jsx/jsx-runtime";
import { PROBLEMS } from "../../contract/problem.js";
import { ROUTES } from "../routes.js";
import { Basics, Credentials, FirstSteps } from "./guide.js";
import { OperationCard } from "./operation.js";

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

function Contents(): JSX.Element {
  return (
    <nav aria-label="Contents">
      <a href="#first-steps">First steps</a>
      <a href="#credentials">Credentials</a>
      <a href="#basics">Basics</a>
      <a href="#errors">Errors</a>
      {Object.entries(ROUTES).map(([heading, routes]) => (
        <details>
          <summary>{heading}</summary>
          {routes.map(({ name, summary }) => (
            <a href={`#${name}`}>{summary}</a>
          ))}
        </details>
      ))}
    </nav>
  );
}

/** Renders the API reference, with examples that call the deployment at `base`. */
export function Reference({ base }: { base: string }): JSX.Element {
  return (
    <>
      {raw("<!doctype html>")}
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>Recado API reference</title>
          <link rel="stylesheet" href="/docs/styles.css" />
          <script type="module" src="/docs/script.js" />
        </head>
        <body>
          <header>
            <h1>Recado API reference</h1>
            <Contents />
          </header>
          <main class="stack">
            <FirstSteps base={base} />
            <Credentials base={base} />
            <Basics />
            {Object.entries(ROUTES).map(([heading, routes]) => (
              <>
                <h2>{heading}</h2>
                {routes.map((route) => (
                  <OperationCard base={base} route={route} />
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
