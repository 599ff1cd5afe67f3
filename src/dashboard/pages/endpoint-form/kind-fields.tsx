import type { FC } from "hono/jsx";
import type { Endpoint } from "../../../contract/endpoints.js";
import { EndpointKind } from "../../../contract/kinds.js";
import { DESTINATIONS } from "../../../destinations/index.js";
import { Field } from "../../components/fields.js";
import { KINDS } from "../../kinds/index.js";
import { useAccount, useUi } from "../../ui.js";

/** A new endpoint's kind is in its form's URL, since it decides which fields the form has. */
export function newEndpointPath(basePath: string, kind: EndpointKind): string {
  return `${basePath}/endpoints/new${kind === "http" ? "" : `?kind=${kind}`}`;
}

/** A link would lose what was typed, so each kind is a button that shows the form again. */
export const KindChoice: FC<{ chosen: EndpointKind }> = ({ chosen }) => {
  const { t, basePath } = useAccount();
  return (
    <fieldset class="kinds">
      <legend>{t.form.kind}</legend>
      <div class="row">
        {EndpointKind.options.map((kind) => (
          <button
            type="submit"
            name="redraw"
            value="1"
            formaction={newEndpointPath(basePath, kind)}
            aria-pressed={kind === chosen ? "true" : "false"}
          >
            {KINDS[kind].service ?? t.form.ownServer}
          </button>
        ))}
      </div>
    </fieldset>
  );
};

export const UrlFields: FC<{ kind: EndpointKind; endpoint?: Endpoint }> = ({ kind, endpoint }) => {
  const words = useUi().t.form;
  const isKept = endpoint && DESTINATIONS[kind].isUrlSecret;
  return (
    <>
      {words.urlSteps.length > 0 && (
        <details open={!endpoint}>
          <summary>{words.howToGetUrl}</summary>
          <ol class="steps">
            {words.urlSteps.map((step) => (
              <li>{step}</li>
            ))}
          </ol>
        </details>
      )}
      <Field
        name="url"
        type="url"
        label={isKept ? words.newUrl : words.url}
        hint={isKept ? words.keepsUrl(endpoint.url) : words.urlHint}
      />
    </>
  );
};
