import type { FC } from "hono/jsx";
import type { Endpoint } from "../../../contract/endpoints.js";
import { DESTINATIONS } from "../../../destinations/index.js";
import { Choices, Field, Section } from "../../components/fields.js";
import { Action } from "../../components/forms.js";
import { Page } from "../../components/layout.js";
import { Code, LinkButton } from "../../components/parts.js";
import { ScriptState, VariableNames } from "../../components/shaping.js";
import { KINDS } from "../../kinds/index.js";
import { useAccount } from "../../ui.js";
import type { VisitedEndpoint } from "../../visit.js";
import type { Words } from "../../words/index.js";
import { Editor, type EditorProps, Reference } from "./editor.js";
import { valuesOf } from "./script-values.js";

/** Saved as it is, the starter changes nothing that is sent. */
function starterFor({ script: { starter } }: Words, { kind }: Endpoint): string {
  const payload = KINDS[kind].examplePayload.replaceAll("\n", "\n  // ");
  return `function handler(webhook) {
  // ${starter.log}
  console.log(webhook.eventType, webhook.payload);

  // ${starter.reshape}
  // webhook.payload = ${payload};

  // ${starter.skip}
  // webhook.cancel = webhook.eventType === "order.created";

  return webhook;
}
`;
}

const ROUTING = ["url", "method", "headers"];

const ScriptReference: FC<{ endpoint: Endpoint }> = ({ endpoint }) => {
  const { t, sent } = useAccount();
  const words = t.script;
  const { kind, batch, transformation } = endpoint;
  const mayRoute = DESTINATIONS[kind].letsScriptRoute && !batch;
  const terms = Object.entries(words.properties).filter(
    ([name]) => mayRoute || !ROUTING.includes(name),
  );
  return (
    <Reference summary={words.reference} terms={terms} isOpen={!transformation && !sent}>
      {words.mustReturn} {batch && words.inBatches} {words.aboutPayload}
    </Reference>
  );
};

const RemoveLink: FC<{ path: string }> = ({ path }) => (
  <LinkButton to={`${path}/script/remove`} label={useAccount().t.script.remove} look="danger" />
);

export const ScriptEditor: FC<EditorProps> = (props) => {
  const { t } = useAccount();
  const words = t.script;
  const { endpoint, path } = props;
  const script = endpoint.transformation;
  return (
    <Editor
      {...props}
      title={words.title}
      to={`${path}/script`}
      edits={valuesOf(endpoint)}
      actions={script && <RemoveLink path={path} />}
    >
      <p>{words.intro}</p>
      <Field
        name="code"
        type="code"
        rows={16}
        label={words.code}
        value={script?.code ?? starterFor(t, endpoint)}
      />
      <ScriptReference endpoint={endpoint} />
      <Section summary={words.variables} blank={{ variables: "" }}>
        <Field
          name="variables"
          type="code"
          rows={3}
          label={words.variablesLabel}
          hint={words.variablesHint}
        />
      </Section>
      <Choices
        name="state"
        type="radio"
        legend={words.state}
        choices={Object.entries(words.states).map(([value, label]) => ({ value, label }))}
      />
    </Editor>
  );
};

/** This page is for a reader, and for an account whose policy lets it only turn its script off or remove it. */
export const ScriptView: FC<VisitedEndpoint> = ({ endpoint, path, label }) => {
  const { t, canWrite, allowsScripts } = useAccount();
  const words = t.script;
  const script = endpoint.transformation;
  const actions = canWrite && script && (
    <>
      {script.enabled && <Action to={`${path}/script/off`} label={words.turnOff} />}
      <RemoveLink path={path} />
    </>
  );
  return (
    <Page title={words.title} subtitle={<a href={path}>{label}</a>} actions={actions} about={null}>
      <div class="card stack">
        {script ? (
          <>
            <ScriptState isOn={script.enabled} />
            <Code id="stored-code" text={script.code} />
            <VariableNames variables={script.variables} />
          </>
        ) : (
          <p>{allowsScripts ? words.none : words.notAllowed}</p>
        )}
      </div>
    </Page>
  );
};
