import type { FC } from "hono/jsx";
import type { Changes } from "../../contract/audit.js";
import { Time } from "../../contract/common.js";
import { type Batch, MASK } from "../../contract/endpoints.js";
import { listText } from "../forms/lists.js";
import { type Ui, useUi } from "../ui.js";
import { batchText } from "./batch-text.js";
import { endpointLabel } from "./endpoint-label.js";

/** More changes than this are folded away, as when an endpoint is created with all its settings. */
const MOST_IN_VIEW = 3;
const LONGEST_VALUE = 500;
/** The entry's own columns show the first two fields, and `headerRows` shows the others. */
const SAID_ELSEWHERE = ["id", "created_at", "headers", "replaced_headers"];

const wordFor = (words: Record<string, string>, name: string): string | undefined =>
  Object.hasOwn(words, name) ? words[name] : undefined;

/** Returns an empty string if there is no value. */
function textOf(ui: Ui, field: string, value: unknown): string {
  const { t, format } = ui;
  if (typeof value === "boolean") return value ? t.audit.yes : t.audit.no;
  if (Array.isArray(value)) {
    const items = value.map((item) => textOf(ui, field, item));
    return field === "channels" ? listText(items, ", ") : items.join(", ");
  }
  if (field === "batch" && value) return batchText(ui, value as Batch);
  if (typeof value === "object") return JSON.stringify(value).replace(/^(null|\{\})$/, "");
  if (typeof value === "number" && field.endsWith("_days")) return format.number(value);
  const text = String(value ?? "");
  if (/(_at|since|until)$/.test(field) && Time.safeParse(text).success) return format.time(text);
  const endpoints = ui.account?.endpoints ?? [];
  const endpoint = field === "endpoint_id" && endpoints.find(({ id }) => id === text);
  if (endpoint) return endpointLabel(endpoint, endpoints);
  if (field === "url") return text.replace(MASK, "…");
  if (field === "environment") return wordFor(t.environment, text) ?? text;
  if (field === "policy.envelope") return wordFor(t.policy.envelopes, text) ?? text;
  return wordFor(t.audit.values, `${field}=${text}`) ?? text;
}

const abridged = (text: string): string =>
  text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE).toWellFormed()}…` : text;

function labelOf({ t }: Ui, field: string): string {
  const [, setting] = field.split("policy.");
  return (setting ? wordFor(t.policy.labels, setting) : wordFor(t.audit.fields, field)) ?? field;
}

interface Row {
  label: string;
  before: string;
  after: string;
}

function rowOf(ui: Ui, field: string, change: Changes[string]): Row {
  const label = labelOf(ui, field);
  const [before, after] = [textOf(ui, field, change.old), textOf(ui, field, change.new)];
  // The audit keeps only a URL's origin, so a change within it leaves the two sides alike.
  if (field === "url" && before === after)
    return { label, before: "", after: ui.t.audit.otherPath(after) };
  return { label, before: abridged(before), after: abridged(after) };
}

/** Header values are masked, so each header that changed gets a row that says how. */
function headerRows({ t }: Ui, { headers, replaced_headers: replaced }: Changes): Row[] {
  if (!headers) return [];
  const words = t.audit.headers;
  const [old, now] = [Object.keys(headers.old ?? {}), Object.keys(headers.new ?? {})];
  const rowsFor = (names: string[], after: string): Row[] =>
    names.map((name) => ({ label: words.label(name), before: "", after }));
  const added = now.filter((name) => !old.includes(name));
  const removed = old.filter((name) => !now.includes(name));
  const rows = [
    ...rowsFor(added, words.added),
    ...rowsFor((replaced?.new ?? []) as string[], words.replaced),
    ...rowsFor(removed, words.removed),
  ];
  // Version 0.1.0 didn't record which header got a new value.
  return rows.length > 0 || now.length === 0 ? rows : rowsFor([now.join(words.or)], words.replaced);
}

/** Shows each field's old and new value. Only the operator's pages name a shard. */
export const AuditChanges: FC<{ changes: Changes }> = ({ changes }) => {
  const ui = useUi();
  const words = ui.t.audit;
  const rows = Object.entries(changes)
    .filter(([field]) => !SAID_ELSEWHERE.includes(field) && !(ui.account && field === "shard"))
    .map(([field, change]) => rowOf(ui, field, change))
    .filter(({ before, after }) => before || after)
    .concat(headerRows(ui, changes));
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
  if (rows.length <= MOST_IN_VIEW) return list;
  return (
    <details>
      <summary class="muted">{words.manyFields(rows.length)}</summary>
      {list}
    </details>
  );
};
