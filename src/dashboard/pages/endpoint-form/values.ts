import type { EndpointKind } from "../../../contract/kinds.js";
import { fieldProblem, type Problem } from "../../../contract/problem.js";
import { DESTINATIONS } from "../../../destinations/index.js";
import { mostInFlight } from "../../../features/endpoints/in-flight.js";
import type { EndpointDetails } from "../../../features/history/situations.js";
import { assertNoRepeatedKeys, parseData } from "../../../platform/http/json-body.js";
import { listText, splitList, splitWords } from "../../forms/lists.js";
import { field, numberField, refusePartOfMask, type Values, versionOf } from "../../forms/read.js";
import { refuseField } from "../../problems.js";
import type { Visit } from "../../visit.js";
import { authValue, readAuth } from "./auth.js";
import { batchValue, readBatch } from "./batch.js";
import { optionsOnForm, optionValues, readOptions } from "./options.js";

/* These functions turn each setting into the text of its control, and back. */

export type Setting = keyof typeof READERS;

/** Says what a form is about. */
export interface Subject {
  kind: EndpointKind;
  /** This is the endpoint being edited. */
  endpoint?: EndpointDetails;
  /** Of its fields, the reader changed these. */
  changed?: Set<string>;
}

export function valuesOf(endpoint: EndpointDetails): Values {
  const headers = Object.entries(endpoint.headers).map((header) => header.join(": "));
  return {
    url: DESTINATIONS[endpoint.kind].isUrlSecret ? "" : endpoint.url,
    description: endpoint.description ?? "",
    event_types: endpoint.event_types,
    channels: listText(endpoint.channels, "\n"),
    filter: endpoint.filter ? JSON.stringify(endpoint.filter, null, 2) : "",
    headers: headers.join("\n"),
    [versionOf("headers")]: endpoint.headersVersion,
    ordering: endpoint.ordering,
    max_in_flight: String(endpoint.max_in_flight),
    rate_limit: String(endpoint.rate_limit ?? ""),
    batch: batchValue(endpoint.batch?.max_events, endpoint.batch?.max_wait_seconds),
    auth: authValue(endpoint.auth),
    [versionOf("auth")]: endpoint.authVersion,
    ...optionValues(endpoint.kind, endpoint.options),
  };
}

/** The ticked types and the typed ones are one setting. */
export function readPatterns(c: Visit): string[] {
  const typed = splitWords(field(c, "event_types") ?? "");
  const patterns = new Set([...c.var.form.getAll("picked"), ...typed]);
  return patterns.size > 0 ? [...patterns] : ["*"];
}

/** A URL parser takes a second URL for part of the first one's path, and so would save it. */
function readUrl(c: Visit): string {
  const words = c.var.ui.t.form;
  const url = field(c, "url") ?? "";
  const half = url.slice(0, url.length / 2);
  const isDoubled = URL.canParse(half) && url === half + half;
  // A relay's URL may hold another as a segment of its path, or in its query.
  const runsIntoAnother =
    /[^/]https?:\/\//i.test(url.replace(/\?.*/, "")) || /\shttps?:\/\//i.test(url);
  if (isDoubled || runsIntoAnother) throw refuseField("url", words.twoUrls);
  if (/\s/.test(url) && URL.canParse(url)) throw refuseField("url", words.spaceInUrl);
  return url;
}

function readHeaders(c: Visit): Record<string, string> {
  const words = c.var.ui.t.form;
  const lines = (field(c, "headers") ?? "").split("\n").filter((line) => line.trim());
  const pairs = lines.map((line) => line.split(/:(.*)/s, 2).map((part) => part.trim()));
  const headers: Record<string, string> = Object.fromEntries(
    pairs.filter((pair) => pair.length === 2),
  );
  if (Object.keys(headers).length < pairs.length) throw refuseField("headers", words.headerLine);
  for (const [name, value] of Object.entries(headers)) refusePartOfMask(c, "headers", name, value);
  return headers;
}

function readFilter(c: Visit): unknown {
  const text = field(c, "filter");
  if (text === undefined) return null;
  let filter: unknown;
  try {
    filter = parseData(text);
  } catch (error) {
    const { code, detail, errors } = error as Problem;
    throw fieldProblem(code, "filter", errors[0]?.detail ?? detail);
  }
  assertNoRepeatedKeys(text, "filter.");
  return filter;
}

function readMaxInFlight(c: Visit): number {
  const count = Number(field(c, "max_in_flight") ?? 1);
  const most = mostInFlight(c.env);
  if (Number.isInteger(count) && count >= 1 && count <= most) return count;
  throw refuseField("max_in_flight", c.var.ui.t.form.inFlightRange(most));
}

/** Each reader returns what the API would be sent, which the API's schema has yet to check. */
export const READERS = {
  url: readUrl,
  description: (c) => field(c, "description") ?? null,
  event_types: readPatterns,
  channels: (c) => splitList(field(c, "channels") ?? ""),
  filter: readFilter,
  headers: readHeaders,
  ordering: (c) => field(c, "ordering"),
  max_in_flight: readMaxInFlight,
  rate_limit: (c) => numberField(c, "rate_limit") ?? null,
  batch: (c, { kind }) => readBatch(c, kind),
  auth: (c, { kind, endpoint }) => readAuth(c, kind, endpoint?.auth),
  options(c, { kind, endpoint, changed }) {
    const names = optionsOnForm(kind).filter((name) => changed?.has(name) ?? true);
    return readOptions(c, names, endpoint?.options);
  },
} satisfies Record<string, (c: Visit, subject: Subject) => unknown>;
