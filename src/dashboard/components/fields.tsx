import { type Child, type FC, useContext } from "hono/jsx";
import { useUi } from "../ui.js";
import { FormContext } from "./forms.js";

/* These are the controls of a `Form` or a `QueryForm`. Each shows what was typed into it, and its error. */

interface SectionProps {
  summary: string;
  /** Gives the value that each of the section's fields holds while it is not in use. */
  blank?: Record<string, string>;
  isOpen?: boolean;
  children?: Child;
}

/** Folds away rarely needed fields. It opens if one has a value or an error, so nothing is saved unseen. */
export const Section: FC<SectionProps> = ({ summary, blank = {}, isOpen, children }) => {
  const { sent, initial } = useContext(FormContext);
  const isInUse = Object.entries(blank).some(([name, unused]) => {
    const value = String(sent?.values.get(name) ?? initial[name] ?? "").trim();
    return sent?.errors[name] || (value !== "" && value !== unused);
  });
  return (
    <details open={isOpen || isInUse}>
      <summary>{summary}</summary>
      <div class="stack">{children}</div>
    </details>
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

interface GroupProps {
  name: string;
  legend: string;
  hint?: string;
  children?: Child;
}

/** Holds the controls of one setting, and shows an error that is about all of them. */
export const Group: FC<GroupProps> = ({ name, legend, hint, children }) => {
  const isRefused = useContext(FormContext).sent?.errors[name];
  return (
    <fieldset
      class="group"
      aria-describedby={`${name}-notes`}
      {...(isRefused && { tabindex: -1, "data-attention": true })}
    >
      <legend>{legend}</legend>
      <Notes name={name} hint={hint} />
      <div class="stack">{children}</div>
    </fieldset>
  );
};

/** Returns what was typed into a control, or else its initial value. */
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
  type?: "text" | "verbatim" | "url" | "email" | "password" | "number" | "textarea" | "code";
  rows?: number;
  /** Makes the field a select, with these labels by value. */
  options?: Record<string, string>;
  /** These are offered while typing, though any other text is allowed too. */
  suggestions?: string[];
}

/** A phone's keyboard must not correct code, and a wrapped line would hide which line an error is on. */
const FOR_CODE = { wrap: "off", autocapitalize: "off", autocorrect: "off" } as const;

/** A keyboard must not correct an id or a secret, and a spell checker may send its text to a service. */
const FOR_VERBATIM = { spellcheck: false, autocapitalize: "off", autocorrect: "off" } as const;

/** A password is never sent back. A number uses a text input, since a browser sends a mistyped one as empty. */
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
      ) : type === "textarea" || type === "code" ? (
        <textarea {...common} {...(type === "code" && FOR_CODE)} rows={rows} spellcheck={false}>
          {/* A browser drops a line break that opens a text area. */}
          {shown.replace(/^\r?\n/, "\n$&")}
        </textarea>
      ) : (
        <input
          {...common}
          {...(type === "verbatim" && FOR_VERBATIM)}
          type={type === "number" || type === "verbatim" ? "text" : type}
          inputmode={type === "number" ? "decimal" : undefined}
          value={type === "password" ? "" : shown}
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

/** Date and time are two controls, since a browser sends a `datetime-local` that lacks its time as empty. */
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
  /** The period initially starts on the day of this time. */
  from?: number;
  hints?: [from?: string, to?: string];
}

/** Asks for a period in the reader's zone, which `readPeriod` reads. */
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
