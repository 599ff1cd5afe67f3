import type { EndpointKind } from "../contract/kinds.js";
import { DESTINATIONS } from "../destinations/index.js";

/** A Worker that is newer than this command may name a kind that is unknown here. */
export function isChat(kind: EndpointKind): boolean {
  return kind in DESTINATIONS && DESTINATIONS[kind].rewritesEvents;
}
