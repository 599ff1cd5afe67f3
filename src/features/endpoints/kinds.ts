import type { EndpointKind, EndpointOptions } from "../../contract/kinds.js";
import { type BadField, fieldProblem, fieldsProblem, say } from "../../contract/problem.js";
import { batchesFor, DESTINATIONS, kindAt } from "../../destinations/index.js";
import type { EndpointRow } from "./endpoints.table.js";
import type { EndpointSettings } from "./settings.js";
import { isAuthorization } from "./url-credentials.js";

/* These are the rules about an endpoint's settings that depend on its kind. */

function problemsInOptions({ kind, options }: EndpointSettings): BadField[] {
  const { optionNames } = DESTINATIONS[kind];
  return (Object.keys(options) as (keyof EndpointOptions)[])
    .filter((name) => options[name] !== undefined && !optionNames.includes(name))
    .map((name) => ({ field: `options.${name}`, detail: say.notForKind(kind) }));
}

function problemInBatch({ kind, batch, ordering }: EndpointSettings): BadField | null {
  const { batches } = DESTINATIONS[kind];
  if (!batch) return null;
  if (!batches) return { field: "batch", detail: say.notForKind(kind) };
  if (batch.max_events > batches.maxEvents)
    return { field: "batch.max_events", detail: say.batchTooLarge(kind, batches.maxEvents) };
  return batchesFor({ kind, ordering }) ? null : { field: "batch", detail: say.batchBreaksOrder };
}

function problemInAuth({ kind, auth }: EndpointSettings): BadField | null {
  const type = DESTINATIONS[kind].auth?.type;
  if (!auth) return type === "aws" ? { field: "auth", detail: say.needsAuth(kind, type) } : null;
  if (!type) return { field: "auth", detail: say.notForKind(kind) };
  return auth.type === type ? null : { field: "auth.type", detail: say.authOfKind(kind, type) };
}

function problemsInHeaders({ kind, headers, auth }: EndpointSettings): BadField[] {
  return Object.keys(headers).flatMap((name) => {
    const field = `headers.${name}`;
    if (auth && isAuthorization(name)) return { field, detail: say.headerSetByAuth };
    return DESTINATIONS[kind].ownedHeaders?.test(name) ? { field, detail: say.reservedHeader } : [];
  });
}

/** Names every setting that doesn't suit the endpoint's kind. */
export function assertSuitsKind(settings: EndpointSettings): void {
  const { kind, options, auth } = settings;
  const { hosts, check } = DESTINATIONS[kind];
  const url = new URL(settings.url);
  // A plain webhook may go to any service, as with a script that writes that service's format.
  const served = (hosts && kindAt(url)) ?? kind;
  if (served !== kind) throw fieldProblem("invalid_request", "url", say.urlOfOtherKind(served));
  const bad = [
    ...problemsInOptions(settings),
    ...(check?.({ url, options, auth }) ?? []),
    problemInBatch(settings),
    problemInAuth(settings),
    ...problemsInHeaders(settings),
  ].filter((problem) => problem !== null);
  if (bad.length > 0) throw fieldsProblem("invalid_request", bad);
}

/** Returns whether the same origin would still deliver to the same queue, bus or bucket. */
export function isSamePlace(before: EndpointSettings, after: EndpointSettings): boolean {
  const placeOf = ({ kind, url, options, auth }: EndpointSettings): string | undefined =>
    DESTINATIONS[kind].placeOf?.({ url: new URL(url), options, auth });
  return placeOf(before) === placeOf(after);
}

type Address = Pick<EndpointRow, "url" | "secretUrl">;

/** Returns the columns for a URL that was sent, with a secret one in the clear. Returns null if they stay. */
export function addressOf(kind: EndpointKind, current: Address, sent?: string): Address | null {
  if (sent === undefined) return null;
  if (!DESTINATIONS[kind].isUrlSecret) return { url: sent, secretUrl: null };
  const url = new URL(sent);
  if (url.pathname + url.search === "/") {
    // A read shows the origin, and a caller may send back what it read.
    if (current.secretUrl && url.origin === current.url) return null;
    throw fieldProblem("invalid_request", "url", say.needsWholeUrl);
  }
  // Only a web address has an origin, so the address check would never see another scheme.
  if (!/^https?:$/.test(url.protocol)) throw fieldProblem("url_not_allowed", "url", say.notHttps);
  return { url: url.origin, secretUrl: sent };
}
