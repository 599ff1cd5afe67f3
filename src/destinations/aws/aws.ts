import type { EndpointOptions } from "../../contract/kinds.js";
import { say } from "../../contract/messages/index.js";
import type { BadField } from "../../contract/problem.js";
import type { Destination, PackedRequest } from "../destination.js";
import { isR2, regionAt } from "./regions.js";
import { type Entries, readAwsReply } from "./replies.js";

type Shared =
  "placeOf" | "optionNames" | "hosts" | "batches" | "capacity" | "write" | "adopt" | "pack";

export interface AwsService extends Pick<Destination, Shared> {
  /** Signatures name the service by this. */
  signingName: string;
  /** Whoever gives a URL that doesn't suit the service is shown this one. */
  exampleUrl: string;
  /** The URL is known to be a web address with no query. */
  isRightUrl(url: URL): boolean;
  checkOptions?(options: EndpointOptions): BadField[];
  /** Returns what the body of a successful reply says of each of `count` items, in their order. */
  entriesIn(body: string, count: number): Entries;
}

/** The address in the browser is the one that is nearest to hand. */
const CONSOLES = /(^|\.)(console\.aws\.amazon\.com|dash\.cloudflare\.com)$/;

function isPlainAddress({ protocol, hostname, search, hash }: URL): boolean {
  return /^https?:$/.test(protocol) && !search && !hash && !CONSOLES.test(hostname);
}

/** Packs a call of AWS's JSON protocol, which goes to the host's root and names its action in a header. */
export function packCall(
  url: URL,
  action: { target: string; jsonVersion: string },
  input: object,
): PackedRequest {
  const headers = {
    "content-type": `application/x-amz-json-${action.jsonVersion}`,
    "x-amz-target": action.target,
  };
  return { method: "POST", url: new URL(url.origin), headers, body: JSON.stringify(input) };
}

/** Makes the destination for a service that takes AWS's access keys. */
export function aws(service: AwsService): Destination {
  const { signingName, exampleUrl, isRightUrl, checkOptions, entriesIn, ...shared } = service;
  return {
    placeOf: ({ url }) => url.href.replace(/\/$/, ""),
    ...shared,
    isUrlSecret: false,
    auth: { type: "aws", service: signingName },
    // With the target or a source to copy, whoever may edit the endpoint could make its key do something else.
    ownedHeaders: /^(content-md5|x-amz-(date|target|content-sha256|copy-source.*))$/i,
    rateLimit: null,
    letsScriptRoute: false,
    rewritesEvents: false,
    readsWholeAnswer: true,

    check({ url, options, auth }) {
      const bad = checkOptions?.(options) ?? [];
      if (!isPlainAddress(url) || !isRightUrl(url))
        return [{ field: "url", detail: say.urlLike(exampleUrl) }, ...bad];
      // R2 takes several names for its one region.
      const region = shared.hosts?.test(url.hostname) && !isR2(url) && regionAt(url);
      const isOtherRegion = region && auth?.type === "aws" && auth.region !== region;
      return isOtherRegion
        ? [{ field: "auth.region", detail: say.regionOfUrl(region) }, ...bad]
        : bad;
    },

    // The service's rules apply, and not those of the tenant's profile.
    read(reply, { itemCount }, now) {
      const entries = reply.error ? [] : entriesIn(reply.body ?? "", itemCount);
      return readAwsReply(reply, entries, itemCount, now);
    },
  };
}
