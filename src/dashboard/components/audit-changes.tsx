import type { FC } from "hono/jsx";
import type { Changes } from "../../contract/audit.js";
import { Time } from "../../contract/common.js";
import { type Ui, useUi } from "../ui.js";

/** More changes than this are folded away, as when an endpoint is created with all its settings. */
const MOST_IN_VIEW = 3;
const LONGEST_VALUE = 500;
/** The entry's own columns say these. */
const REPEATED = ["id", "created_at"];

const wordFor = (words: Record<string, string>, name: string): string | undefined =>
  Object.hasOwn(words, name) ? words[name] : undefined;

/** Empty if there is no value. */
function textOf(ui: Ui, field: string, value: unknown): string {
  const { t, format } = ui;
  if (typeof value === "boolean") return value ? t.audit.yes : t.audit.no;
  if (Array.isArray(value)) return value.map((item) => textOf(ui, field, item)).join(", ");
  if (typeof value === "object") return JSON.stringify(value).replace(/^(null|\{\})$/, "");
  const text = String(value ?? "");
  if (/(_at|since|until)$/.test(field) && Time.safeParse(text).success) return format.time(text);
  return wordFor(t.audit.values, `${field}=${text}`) ?? text;
}

const abridged = (text: string): string =>
  text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE).toWellFormed()}…` : text;

/** Each field's old and new value. Only the operator's pages name a shard. */
export const AuditChanges: FC<{ changes: Changes }> = ({ changes }) => {
  const ui = useUi();
  const words = ui.t.audit;
  const rows = Object.entries(changes)
    .filter(([field]) => !REPEATED.includes(field) && !(ui.place && field === "shard"))
    .map(([field, change]) => ({
      label: wordFor(words.fields, field) ?? field,
      before: abridged(textOf(ui, field, change.old)),
      after: abridged(textOf(ui, field, change.new)),
    }))
    .filter(({ before, after }) => before || after);
  if (rows.length === 0) return null;
  const list = (
    <ul class="changes">
      {rows.map(({ label, before, after }) => (
        <li>
          <span class="muted">{label}:</span>{" "}
          {before && (
            <>
              <del>{before}</del> →{" "}
            </>
          )}
          <ins>{after || ui.t.forms.empty}</ins>
        </li>
      ))}
    </ul>
  );
  return rows.length > MOST_IN_VIEW ? (
    <details>
      <summary class="muted">{words.manyFields(rows.length)}</summary>
      {list}
    </details>
  ) : (
    list
  );
};
