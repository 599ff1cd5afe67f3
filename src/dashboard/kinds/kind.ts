import type { EndpointOptions } from "../../contract/kinds.js";
import type { Locale } from "../../contract/tenants.js";
import type { Words } from "../words/index.js";

/*
 * Each file of this folder says how one kind of endpoint differs on screen. What the kind itself decides,
 * such as its options, its credentials and whether it takes batches, is read from `DESTINATIONS`.
 */

/** The usual words speak of a plain webhook, and of "your server". A kind replaces those that don't fit it. */
export type Replacements = { [Section in keyof Words]?: Partial<Words[Section]> };

/** Says where an endpoint sends, as far as that has been saved or typed. */
export interface Whereabouts {
  url: URL | null;
  options: EndpointOptions;
  region?: string;
}

export interface KindOnScreen {
  /** The service's name is the same in every language. A plain webhook has no service. */
  service?: string;
  /** The receiver is the merchant's own, and so has a use for custom headers. */
  isOwnReceiver: boolean;
  /** The merchant's code gets the signature, and so has a use for the signing secret. */
  showsSigning: boolean;
  /** The request only carries each event to where the merchant reads it, so pages show the event's own item. */
  showsItem?: boolean;
  /** The starter script offers this as a new payload. */
  examplePayload: string;
  /** Later replacements go over earlier ones. */
  words: Record<Locale, Replacements[]>;
  /** Gives the text that a chat shows for an escaped one. Only a kind that sends messages has this. */
  shownText?(escaped: string): string;
  /** Names the place that gets the events, where many share one URL. */
  targetIn?(options: EndpointOptions): string | undefined;
  /** Returns the least IAM policy that the endpoint's key needs, or null if the service there has none. */
  policyFor?(whereabouts: Whereabouts): object | null;
  /** Explains a failure that the service gave in its own words, if it is a known one. */
  causeIn?(t: Words, detail: string): string | undefined;
}
