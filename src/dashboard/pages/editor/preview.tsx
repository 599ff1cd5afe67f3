import type { FC } from "hono/jsx";
import type { EndpointKind } from "../../../contract/kinds.js";
import type { PreviewResult } from "../../../features/rendering/preview.js";
import { indent } from "../../../lib/json-text.js";
import { ChatMessage, messageText } from "../../components/chat-message.js";
import { Field } from "../../components/fields.js";
import { Code } from "../../components/parts.js";
import { TrialButton } from "../../forms/trials.js";
import { KINDS } from "../../kinds/index.js";
import { sentenceOf } from "../../problems.js";
import { useUi } from "../../ui.js";

const SHOWN_CHARACTERS = 20_000;

export interface Previewed extends PreviewResult {
  kind: EndpointKind;
  /** This is the event's data, as JSON text. */
  data: string;
  /** The script was run for the preview, though the form has it off. */
  isScriptOff?: boolean;
  /** This is the line of code that the error names. */
  faultyLine?: string;
}

const Json: FC<{ id: string; text: string }> = ({ id, text }) => {
  const whole = indent(text);
  return (
    <>
      <Code id={id} text={whole.slice(0, SHOWN_CHARACTERS).toWellFormed()} />
      {whole.length > SHOWN_CHARACTERS && <small>{useUi().t.trial.cut}</small>}
    </>
  );
};

const Request: FC<Previewed & { body: string }> = ({ kind, method, url, headers, body, item }) => {
  const words = useUi().t.preview;
  const text = messageText(kind, body);
  const json = <Json id="previewed-body" text={body} />;
  if (text) return <ChatMessage text={text} json={json} />;
  const lines = Object.entries(headers).map((header) => header.join(": "));
  const request = (
    <>
      <p>
        <code>{`${method} ${url}`}</code>
      </p>
      {json}
      <details>
        <summary>{words.headers}</summary>
        <Code id="previewed-headers" text={lines.join("\n")} />
        <small>{words.masked}</small>
      </details>
    </>
  );
  if (!KINDS[kind].showsItem || item === null) return request;
  return (
    <>
      <Json id="previewed-item" text={item} />
      <details>
        <summary>{words.carrier}</summary>
        <div class="stack">{request}</div>
      </details>
    </>
  );
};

const Result: FC<Previewed> = (previewed) => {
  const ui = useUi();
  const { t } = ui;
  const words = t.preview;
  const { body, canceled, error, logs, data, isScriptOff, faultyLine } = previewed;
  const [tone, verdict] = error
    ? ["bad", words.failed]
    : canceled
      ? ["warn", words.canceled]
      : ["good", words.sent];
  return (
    <div id="previewed" class="stack">
      <div class={`notice ${tone} stack tight`} role="status" tabindex={-1} data-attention>
        <p>
          <strong>{verdict}</strong> {isScriptOff && words.onceOn}
        </p>
        {error && <p>{sentenceOf(ui, error)}</p>}
        {faultyLine && <code id="faulty-line">{faultyLine}</code>}
      </div>
      {body !== null && <Request {...previewed} body={body} />}
      {logs.length > 0 && (
        <div class="stack tight">
          <h3>{words.logs}</h3>
          <Code id="logs" text={logs.join("\n")} />
        </div>
      )}
      <details>
        <summary>{words.data}</summary>
        <Json id="previewed-data" text={data} />
      </details>
      <small>{t.trial.unsaved}</small>
    </div>
  );
};

export interface PreviewProps {
  samples: Record<string, string>;
  previewed?: Previewed;
}

/** Renders the choice of an event, the button that previews the form on it, and the result. */
export const Preview: FC<PreviewProps> = ({ samples, previewed }) => {
  const { t, here } = useUi();
  const words = t.preview;
  return (
    <section id="preview" class="stack">
      <h2>{words.title}</h2>
      <div class="stack tight">
        <Field
          name="sample"
          label={words.sample}
          options={samples}
          value={here.searchParams.get("sample")}
        />
        <TrialButton label={words.button} />
      </div>
      {previewed && <Result {...previewed} />}
    </section>
  );
};
