import type { FC } from "hono/jsx";
import type { Endpoint } from "../../../contract/endpoints.js";
import type { EndpointKind } from "../../../contract/kinds.js";
import { type AuthField, authTexts } from "../../components/auth-text.js";
import { Choices, Field, Group, Section } from "../../components/fields.js";
import { Steps } from "../../components/parts.js";
import { Permissions } from "../../components/permissions.js";
import { useUi } from "../../ui.js";
import { REMOVE_AUTH, typedUrl } from "./auth.js";
import { optionsOnForm } from "./options.js";

interface AuthProps {
  kind: EndpointKind;
  endpoint?: Endpoint;
}

const Part: FC<AuthProps & { name: AuthField; hint?: string }> = ({ endpoint, name, hint }) => {
  const label = useUi().t.auth.labels[name];
  const value = authTexts(endpoint?.auth)[name];
  return <Field {...{ name, label, hint, value }} type="verbatim" />;
};

/** A stored secret never fills this field. One that was typed does, so that an error elsewhere doesn't lose it. */
const Secret: FC<AuthProps & { name: AuthField }> = (props) => {
  const words = useUi().t.auth;
  return <Part {...props} hint={props.endpoint?.auth ? words.keepsSecret : words.secretHint} />;
};

const OAUTH_BLANK = {
  auth: "",
  token_url: "",
  client_id: "",
  client_secret: "",
  scopes: "",
  audience: "",
};

export const OAuthFields: FC<AuthProps> = (props) => {
  const { t, sent } = useUi();
  const words = t.auth;
  const stored = props.endpoint?.auth;
  return (
    <Section summary={words.titles.oauth2} blank={OAUTH_BLANK}>
      <Group name="auth" legend={words.oauthLegend} hint={words.oauthHint}>
        <Part {...props} name="token_url" hint={words.tokenUrlHint} />
        <Part {...props} name="client_id" />
        <Secret {...props} name="client_secret" />
        <Part {...props} name="scopes" hint={words.scopesHint} />
        <Part {...props} name="audience" hint={words.audienceHint} />
        <Choices
          name="client_auth"
          type="radio"
          legend={words.labels.client_auth}
          choices={Object.entries(words.clientAuths).map(([value, label]) => ({ value, label }))}
          chosen={[authTexts(stored).client_auth ?? "basic"]}
        />
        {stored && (
          <label class="choice">
            <input
              type="checkbox"
              name={REMOVE_AUTH}
              value="1"
              checked={sent?.values.has(REMOVE_AUTH)}
            />
            {words.remove}
          </label>
        )}
      </Group>
    </Section>
  );
};

/** The button with this value shows the form again, with the policy for what has been typed. */
const FILL_IN = "policy";

const KeySteps: FC<AuthProps> = ({ kind, endpoint }) => {
  const { t, sent, here } = useUi();
  const shown = (name: string, stored?: string): string | undefined =>
    (sent?.values.get(name) ?? stored)?.trim() || undefined;
  const options = optionsOnForm(kind).map((name) => [name, shown(name, endpoint?.options[name])]);
  const button = (
    <button
      type="submit"
      name="redraw"
      value={FILL_IN}
      formaction={`${here.pathname}${here.search}#policy`}
    >
      {t.permissions.fillIn}
    </button>
  );
  return (
    <details open={!endpoint || sent?.values.get("redraw") === FILL_IN}>
      <summary>{t.auth.howToGetKey}</summary>
      <Steps steps={t.auth.keySteps} />
      <div class="stack">
        <Permissions
          kind={kind}
          url={typedUrl(shown("url", endpoint?.url))}
          options={Object.fromEntries(options)}
          region={shown("region", authTexts(endpoint?.auth).region)}
          button={button}
        />
      </div>
    </details>
  );
};

export const AccessKeyFields: FC<AuthProps> = (props) => {
  const words = useUi().t.auth;
  return (
    <Group name="auth" legend={words.titles.aws}>
      <KeySteps {...props} />
      <Part {...props} name="access_key_id" />
      <Secret {...props} name="secret_access_key" />
      <Part {...props} name="region" hint={words.regionHint} />
    </Group>
  );
};
