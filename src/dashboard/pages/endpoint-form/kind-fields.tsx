import type { FC } from "hono/jsx";
import type { Endpoint } from "../../../contract/endpoints.js";
import { EndpointKind } from "../../../contract/kinds.js";
import { DESTINATIONS } from "../../../destinations/index.js";
import { Field } from "../../components/fields.js";
import { Hidden } from "../../components/forms.js";
import { Steps } from "../../components/parts.js";
import { KINDS } from "../../kinds/index.js";
import { useAccount, useUi } from "../../ui.js";
import { SECRETS_LEFT_OUT, SHOWN_KIND } from "./kind-change.js";
import { optionsOnForm } from "./options.js";

/** A new endpoint's kind is in its form's URL, since it decides which fields the form has. */
export function newEndpointPath(basePath: string, kind: EndpointKind): string {
  return `${basePath}/endpoints/new${kind === "http" ? "" : `?kind=${kind}`}`;
}

/** A link would lose what was typed, so each kind is a button that shows the form again. */
export const KindChoice: FC<{ chosen: EndpointKind }> = ({ chosen }) => {
  const { t, basePath, sent } = useAccount();
  return (
    <>
      <fieldset class="kinds">
        <legend>{t.form.kind}</legend>
        <div>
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
      <Hidden values={[[SHOWN_KIND, chosen]]} />
      {sent?.values.has(SECRETS_LEFT_OUT) && (
        <p class="notice warn" role="status">
          {t.auth.secretsLeftOut}
        </p>
      )}
    </>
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
          <Steps steps={words.urlSteps} />
        </details>
      )}
      <Field
        name="url"
        type="url"
        label={isKept ? words.newUrl : words.url}
        hint={isKept ? words.keepsUrl(endpoint.url) : words.urlHint}
      />
      {optionsOnForm(kind).map((name) => (
        <Field name={name} type="verbatim" label={name} {...words.options[name]} />
      ))}
    </>
  );
};
