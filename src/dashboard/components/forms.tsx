import { type Child, createContext, type FC, useContext } from "hono/jsx";
import { TENANT_STAMP } from "../forms/own-fields.js";
import { SEEN, seenOf, type Values } from "../forms/read.js";
import { type Sent, useUi } from "../ui.js";

type Look = "primary" | "danger" | "quiet";

/** The id of the form that a page answers, which the footer's buttons send again. */
export const ANSWERED = "answered";

interface FormState {
  sent?: Sent;
  initial: Values;
  /** The fields that have shown their own error. */
  placed: Set<string>;
}

const FormContext = createContext<FormState>({ initial: {}, placed: new Set() });

export const Hidden: FC<{ values: Iterable<[string, string]> }> = ({ values }) => (
  <>
    {[...values].map(([name, value]) => (
      <input type="hidden" name={name} value={value} />
    ))}
  </>
);

const Tokens: FC = () => {
  const { csrf, pageKey, place } = useUi();
  const tokens = { csrf, page: pageKey, ...(place && { [TENANT_STAMP]: place.stamp }) };
  return <Hidden values={Object.entries(tokens)} />;
};

interface ActionProps {
  to: string;
  label: string;
  look?: Look;
  /** What the page showed, for an action that must refuse if that has changed. */
  values?: Record<string, string>;
}

/** A button that posts. Its route answers with `perform`. */
export const Action: FC<ActionProps> = ({ to, label, look, values = {} }) => (
  <form method="post" action={to}>
    <Tokens />
    <Hidden values={Object.entries(values)} />
    <button type="submit" class={look} id={`post:${to}`}>
      {label}
    </button>
  </form>
);

/** It comes after the fields, since only then is it known which errors have no field to stand beside. */
const OtherErrors: FC = () => {
  const { sent, placed } = useContext(FormContext);
  const others = Object.entries(sent?.errors ?? {}).filter(([name]) => !placed.has(name));
  return others.length > 0 ? (
    <p class="notice bad" role="alert" tabindex={-1} data-attention>
      {others.map(([, error]) => error).join(" ")}
    </p>
  ) : null;
};

const Consent: FC<NonNullable<Sent["warning"]>> = ({ text, token }) => (
  <div class="notice warn stack tight" role="alert">
    <p>{text}</p>
    <label class="choice">
      <input type="checkbox" name="consent" value={token} data-attention />
      {useUi().t.forms.confirm}
    </label>
  </div>
);

interface FormProps {
  to: string;
  submit: string;
  look?: Look;
  cancel?: string;
  /** Makes it an edit: its fields start with these values, and `changedFields` tells which were changed. */
  edits?: Values;
  children?: Child;
}

/** Its route answers with `submit`. */
export const Form: FC<FormProps> = ({ to, submit, look = "primary", cancel, edits, children }) => {
  const { t, here, sent: posted } = useUi();
  const isAnswered = posted?.method === "POST" && new URL(to, here).pathname === here.pathname;
  const sent = isAnswered ? posted : undefined;
  return (
    <FormContext.Provider value={{ sent, initial: edits ?? {}, placed: new Set() }}>
      <form method="post" action={to} id={sent && ANSWERED} class="stack" novalidate>
        <Tokens />
        {edits && <Hidden values={[[SEEN, sent?.values.get(SEEN) ?? seenOf(edits)]]} />}
        {children}
        <OtherErrors />
        {sent?.warning && <Consent {...sent.warning} />}
        <div class="row">
          <button type="submit" class={look}>
            {submit}
          </button>
          {cancel && (
            <a class="button" href={cancel}>
              {t.forms.cancel}
            </a>
          )}
        </div>
      </form>
    </FormContext.Provider>
  );
};

/** A form that changes nothing, and whose fields are the URL's query. Its route answers with `answerQuery`. */
export const QueryForm: FC<{ to: string; class?: string; children?: Child }> = ({
  to,
  class: look = "stack",
  children,
}) => {
  const { sent } = useUi();
  return (
    <FormContext.Provider
      value={{ sent: sent?.method === "GET" ? sent : undefined, initial: {}, placed: new Set() }}
    >
      <form action={to} class={look} novalidate>
        {children}
        <OtherErrors />
      </form>
    </FormContext.Provider>
  );
};

const Notes: FC<{ name: string; hint?: string }> = ({ name, hint }) => {
  const { sent, placed } = useContext(FormContext);
  const error = sent?.errors[name];
  placed.add(name);
  return (
    <div id={`${name}-notes`}>
      {error && <p class="error">{error}</p>}
      {hint && <small>{hint}</small>}
    </div>
  );
};

/** What a control shows: what was typed, or else its first value. */
function useValue(name: string, value?: string | number | null): string {
  const { sent, initial } = useContext(FormContext);
  return sent?.values.get(name) ?? String(value ?? initial[name] ?? "");
}

function useDescription(name: string): Record<string, string | undefined> {
  const isInvalid = useContext(FormContext).sent?.errors[name];
  return { "aria-describedby": `${name}-notes`, "aria-invalid": isInvalid ? "true" : undefined };
}

interface FieldProps {
  name: string;
  label: string;
  value?: string | number | null;
  hint?: string;
  type?: "text" | "url" | "email" | "password" | "number" | "textarea";
  rows?: number;
  /** Makes it a select, with these labels by value. */
  options?: Record<string, string>;
  /** Offered while typing, though any other text is allowed too. */
  suggestions?: string[];
}

/** A password is never sent back. A number is typed as text, since a browser sends a mistyped one as empty. */
export const Field: FC<FieldProps> = ({
  name,
  label,
  value,
  hint,
  type = "text",
  rows = 5,
  options,
  suggestions,
}) => {
  const shown = useValue(name, value);
  const common = { id: name, name, ...useDescription(name) };
  return (
    <div class="stack tight">
      <label for={name}>{label}</label>
      {options ? (
        <select {...common}>
          {Object.entries(options).map(([option, text]) => (
            <option value={option} selected={option === shown}>
              {text}
            </option>
          ))}
        </select>
      ) : type === "textarea" ? (
        <textarea {...common} rows={rows} spellcheck={false}>
          {shown}
        </textarea>
      ) : (
        <input
          {...common}
          type={type === "number" ? "text" : type}
          inputmode={type === "number" ? "decimal" : undefined}
          value={type === "password" ? "" : shown}
          autocomplete="off"
          list={suggestions && `${name}-suggestions`}
        />
      )}
      {suggestions && (
        <datalist id={`${name}-suggestions`}>
          {suggestions.map((text) => (
            <option value={text} />
          ))}
        </datalist>
      )}
      <Notes name={name} hint={hint} />
    </div>
  );
};

/** Two controls, since a browser sends a `datetime-local` that lacks its time as empty. */
const Moment: FC<{ name: string; label: string; date?: string; hint?: string }> = ({
  name,
  label,
  date,
  hint,
}) => {
  const [day, ownTime] = useValue(name, date).split("T");
  const time = useValue(`${name}_time`, ownTime);
  return (
    <div class="stack tight">
      <label for={name}>{label}</label>
      <div class="moment">
        <input type="date" id={name} name={name} value={day} {...useDescription(name)} />
        <input
          type="time"
          name={`${name}_time`}
          value={time}
          aria-label={useUi().t.forms.timeOf(label)}
        />
      </div>
      <Notes name={name} hint={hint} />
    </div>
  );
};

interface PeriodProps {
  names?: [from: string, to: string];
  /** A time on the first day. */
  from?: number;
  hints?: [from?: string, to?: string];
}

/** A period in the reader's zone, for `readPeriod`. */
export const PeriodFields: FC<PeriodProps> = ({ names = ["since", "until"], from, hints = [] }) => {
  const { t, format } = useUi();
  const date = from === undefined ? undefined : format.dateOf(from);
  return (
    <>
      <Moment name={names[0]} label={t.forms.from} date={date} hint={hints[0]} />
      <Moment name={names[1]} label={t.forms.to} hint={hints[1]} />
    </>
  );
};

interface ChoicesProps {
  name: string;
  legend: string;
  hint?: string;
  type: "checkbox" | "radio";
  choices: { value: string; label?: string; note?: string }[];
  chosen?: string[];
}

export const Choices: FC<ChoicesProps> = ({ name, legend, hint, type, choices, chosen }) => {
  const { sent, initial } = useContext(FormContext);
  // A checkbox that is not ticked sends nothing, so only a form that sent nothing at all is untouched.
  const isTyped = sent && (type === "checkbox" ? sent.values.size > 0 : sent.values.has(name));
  const checked = isTyped ? sent.values.getAll(name) : (chosen ?? [initial[name] ?? []].flat());
  return (
    <fieldset aria-describedby={`${name}-notes`}>
      <legend>{legend}</legend>
      <Notes name={name} hint={hint} />
      {choices.map(({ value, label, note }) => (
        <label class="choice">
          <input type={type} name={name} value={value} checked={checked.includes(value)} />
          <span>
            {label ?? <code>{value}</code>}
            {note && <small>{note}</small>}
          </span>
        </label>
      ))}
    </fieldset>
  );
};
