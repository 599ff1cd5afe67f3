import type { Child, FC } from "hono/jsx";
import { useUi } from "../ui.js";

type Look = "primary" | "danger" | "quiet";

/** A button that posts. */
export const Action: FC<{ to: string; label: string; look?: Look }> = ({ to, label, look }) => (
  <form method="post" action={to}>
    <input type="hidden" name="csrf" value={useUi().csrf} />
    <button type="submit" class={look} id={`post:${to}`}>
      {label}
    </button>
  </form>
);

interface FormProps {
  to: string;
  submit: string;
  look?: Look;
  cancel?: string;
  children?: Child;
}

export const Form: FC<FormProps> = ({ to, submit, look = "primary", cancel, children }) => {
  const { t, csrf, sent } = useUi();
  return (
    <form method="post" action={to} class="stack" novalidate>
      {sent?.errors[""] && (
        <p class="notice bad" role="alert">
          {sent.errors[""]}
        </p>
      )}
      <input type="hidden" name="csrf" value={csrf} />
      {children}
      <div class="row">
        <button type="submit" class={look}>
          {submit}
        </button>
        {cancel && (
          <a class="button" href={cancel}>
            {t.form.cancel}
          </a>
        )}
      </div>
    </form>
  );
};

const Notes: FC<{ name: string; hint?: string }> = ({ name, hint }) => {
  const error = useUi().sent?.errors[name];
  return (
    <div id={`${name}-notes`}>
      {error && <p class="error">{error}</p>}
      {hint && <small>{hint}</small>}
    </div>
  );
};

interface FieldProps {
  name: string;
  label: string;
  value?: string | number | null;
  hint?: string;
  type?: "text" | "url" | "email" | "password" | "number" | "datetime-local" | "textarea";
  /** Makes it a select, with these labels by value. */
  options?: Record<string, string>;
}

/** After a refused form, it shows what was typed and the error. A password is never sent back. */
export const Field: FC<FieldProps> = ({ name, label, value, hint, type = "text", options }) => {
  const { sent } = useUi();
  const shown = type === "password" ? "" : (sent?.values.get(name) ?? String(value ?? ""));
  const common = {
    id: name,
    name,
    "aria-describedby": `${name}-notes`,
    "aria-invalid": sent?.errors[name] ? "true" : undefined,
  };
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
        <textarea {...common} rows={5} spellcheck={false}>
          {shown}
        </textarea>
      ) : (
        <input {...common} type={type} value={shown} autocomplete="off" />
      )}
      <Notes name={name} hint={hint} />
    </div>
  );
};

interface ChoicesProps {
  name: string;
  legend: string;
  hint?: string;
  type: "checkbox" | "radio";
  choices: { value: string; label?: string; note?: string }[];
  chosen: string[];
}

export const Choices: FC<ChoicesProps> = ({ name, legend, hint, type, choices, chosen }) => {
  const { sent } = useUi();
  const checked =
    sent && (type === "checkbox" || sent.values.has(name)) ? sent.values.getAll(name) : chosen;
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
