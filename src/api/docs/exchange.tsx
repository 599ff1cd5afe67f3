import type { JSX } from "hono/jsx/jsx-runtime";
import type { Route } from "../route.js";
import { curlCommand, formatJson } from "./curl.js";
import type { Example } from "./examples/example.js";

interface ExchangeProps {
  base: string;
  route: Route;
  example: Example;
  isFolded?: boolean;
}

/** Shows an example's request, with a button to copy it, and its answer. */
export function Exchange({ base, route, example, isFolded }: ExchangeProps): JSX.Element {
  const { answer } = example;
  const status = <span class="badge good status">{route.status ?? 200}</span>;
  return (
    <div class="exchange">
      <div class="caption">
        Request
        <button type="button" aria-live="polite" hidden>
          Copy
        </button>
      </div>
      <pre class="request">{curlCommand(base, route, example)}</pre>
      {answer === undefined ? (
        <p>Answer {status} with no body</p>
      ) : (
        <details open={!isFolded}>
          <summary>Answer {status}</summary>
          <pre class="answer">{typeof answer === "string" ? answer : formatJson(answer)}</pre>
        </details>
      )}
    </div>
  );
}

export function Keep({ field, as }: { field: string; as: string }): JSX.Element {
  return (
    <span class="keep">
      Set <code>{as}</code> to the answer's <code>{field}</code>.
    </span>
  );
}
