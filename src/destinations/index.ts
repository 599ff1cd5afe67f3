import type { Endpoint } from "../contract/endpoints.js";
import type { EndpointKind } from "../contract/kinds.js";
import type { Batches, Destination } from "./destination.js";
import { discord } from "./discord.js";
import { eventbridge } from "./eventbridge.js";
import { http } from "./http.js";
import { s3 } from "./s3.js";
import { slack } from "./slack.js";
import { sqs } from "./sqs.js";
import { teams } from "./teams.js";

export const DESTINATIONS: Record<EndpointKind, Destination> = {
  http,
  slack,
  discord,
  teams,
  sqs,
  eventbridge,
  s3,
};

/** Returns the kind of the service that is known to be at this URL, if any. */
export function kindAt(url: URL): EndpointKind | undefined {
  const kinds = Object.keys(DESTINATIONS) as EndpointKind[];
  return kinds.find((kind) => DESTINATIONS[kind].hosts?.test(url.hostname));
}

/** Returns the batches that an endpoint may have. A service that answers for each event could break strict order. */
export function batchesFor({
  kind,
  ordering,
}: Pick<Endpoint, "kind" | "ordering">): Batches | null {
  const { batches } = DESTINATIONS[kind];
  return batches?.answersEach && ordering === "strict" ? null : batches;
}

/** Returns whether an endpoint sends anything other than its events as they are. */
export function reshapesEvents(endpoint: Pick<Endpoint, "kind" | "transformation">): boolean {
  return Boolean(endpoint.transformation?.enabled) || DESTINATIONS[endpoint.kind].rewritesEvents;
}
