import type { Endpoint, EndpointPatch } from "../../../contract/endpoints.js";
import { DESTINATIONS, kindAt } from "../../../destinations/index.js";
import { typeNamesOf } from "../../../features/catalog/event-types.js";
import { nearest } from "../../../lib/nearest.js";
import { requireConsent } from "../../forms/read.js";
import { KINDS, wordsFor } from "../../kinds/index.js";
import type { Visit } from "../../visit.js";

/** Suggestions are limited, since each one searches the whole catalog. */
const MOST_SUGGESTIONS = 5;

/** Lists the groups that include a type: `a.b.c` is in `a.*` and `a.b.*`. */
function groupsOf(name: string): string[] {
  return [...name.matchAll(/\./g)].map(({ index }) => `${name.slice(0, index)}.*`);
}

/** A type need not be in the catalog to be published, so one that isn't there only earns a warning. */
async function unknownTypeWarnings(c: Visit, patterns: string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  const { account, ui } = c.var;
  const names = await typeNamesOf(account, account.tenant);
  const known = [...new Set(["*", ...names, ...names.flatMap(groupsOf)])];
  const unknown = patterns.filter((pattern) => !known.includes(pattern));
  if (names.length === 0 || unknown.length === 0) return [];
  const sentences = unknown.map((pattern, index) => {
    const near = index < MOST_SUGGESTIONS && nearest(pattern, known);
    return ui.t.form.unknownType(pattern) + (near ? ` ${ui.t.form.didYouMean(near)}` : "");
  });
  return [...sentences, ui.t.form.unknownTypeEffect];
}

type Place = Pick<Endpoint, "kind" | "url" | "options">;

/** Returns where an endpoint's events go, however its URL was spelt. */
function destinationOf({ kind, url, options }: Place): string {
  const { origin, pathname, search } = new URL(url);
  return `${origin}${pathname}${search} ${KINDS[kind].targetIn?.(options) ?? ""}`;
}

function samePlaceWarnings(c: Visit, place: Place, ownId?: string): string[] {
  const { t, account } = c.var.ui;
  // Of a secret URL only the origin is known here, which all of a service's webhooks share.
  const known = account?.endpoints.filter(({ kind }) => !DESTINATIONS[kind].isUrlSecret);
  const twin = known?.find(
    (other) => other.id !== ownId && destinationOf(other) === destinationOf(place),
  );
  return twin ? [t.form.sameUrl] : [];
}

/** A plain webhook may go to a service on purpose, as when a script writes its message. */
function serviceWarnings(c: Visit, url: string, isNew: boolean): string[] {
  const kind = kindAt(new URL(url)) ?? "http";
  const { service } = KINDS[kind];
  if (!service) return [];
  const words = wordsFor(c.var.ui.locale, kind).form;
  return [words.serviceUrl(service), isNew ? words.chooseKind(service) : words.addKind(service)];
}

/** Asks about settings that can be saved, but are probably a mistake. `endpoint` is the one being edited. */
export async function confirmWarnings(
  c: Visit,
  { kind = "http", url, options, event_types = [] }: EndpointPatch,
  endpoint?: Endpoint,
): Promise<void> {
  const newTypes = event_types.filter((pattern) => !endpoint?.event_types.includes(pattern));
  const place = {
    kind: endpoint?.kind ?? kind,
    url: url ?? endpoint?.url ?? "",
    options: options ?? endpoint?.options ?? {},
  };
  const hasMoved = url || (endpoint && destinationOf(place) !== destinationOf(endpoint));
  await requireConsent(c, [
    ...(url && place.kind === "http" ? serviceWarnings(c, url, !endpoint) : []),
    ...(hasMoved ? samePlaceWarnings(c, place, endpoint?.id) : []),
    ...(await unknownTypeWarnings(c, newTypes)),
  ]);
}
