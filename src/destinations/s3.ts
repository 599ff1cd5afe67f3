import { timeInId } from "../contract/ids.js";
import { MAX_EVENTS_PER_REQUEST } from "../contract/limits.js";
import { sha256Hex, toBase64, utf8 } from "../lib/bytes.js";
import { minify } from "../lib/json-text.js";
import { iso } from "../lib/time.js";
import { aws } from "./aws/aws.js";
import { errorIn } from "./aws/errors.js";
import { R2_HOST } from "./aws/regions.js";
import type { Item } from "./destination.js";

export const EXAMPLE_URL = "https://my-bucket.s3.sa-east-1.amazonaws.com/webhooks/";

/** The group is the bucket, if the host names it. Otherwise the path starts with it. */
export const AMAZON_HOST = /^(?:(.+)\.)?s3(?:[.-][\w-]+){0,2}\.amazonaws\.com(?:\.cn)?$/;
/** These hosts serve many buckets. With none in the path, an object's year would be taken for its bucket. */
const SHARED_HOSTS =
  /^s3\.(?!.*\.s3[.-])|^s3-[\w-]+\.amazonaws\.com$|^storage\.googleapis\.com$|^\w+(\.(eu|fedramp))?\.r2\.cloudflarestorage\.com$/;
/** These hosts serve a bucket's objects to the public, and take none. */
const WEBSITES = /\.s3-website[.-]|\.r2\.dev$/;

/** Returns the path's segments as names, or null if one has a broken escape. */
export function foldersOf({ pathname }: URL): string[] | null {
  const segments = pathname.split("/").filter(Boolean);
  try {
    return segments.map(decodeURIComponent);
  } catch {
    return null;
  }
}

/** The same deliveries always make the same key, so that a retry replaces its object and adds none. */
async function keyOf(items: [Item, ...Item[]]): Promise<string> {
  // A delivery's id starts with the time at which its event was received.
  const day = iso(timeInId(items[0].deliveryId) as number).slice(0, 10);
  const hash = await sha256Hex(items.map(({ deliveryId }) => deliveryId).join());
  return `${day.replaceAll("-", "/")}/${hash.slice(0, 32)}.jsonl`;
}

export const s3 = aws({
  signingName: "s3",
  hosts: new RegExp(`${AMAZON_HOST.source}|${R2_HOST.source}`),
  exampleUrl: EXAMPLE_URL,
  isRightUrl(url) {
    const folders = foldersOf(url);
    if (!folders || WEBSITES.test(url.hostname)) return false;
    return folders.length > 0 || !SHARED_HOSTS.test(url.hostname);
  },
  optionNames: [],
  batches: { maxEvents: MAX_EVENTS_PER_REQUEST, answersEach: false },
  // A raw payload may have line breaks between its tokens.
  write: ({ body }) => minify(body),
  adopt: (payload) => payload,

  async pack(items, { url }) {
    const body = items.map((item) => `${item.body}\n`).join("");
    // Each name is escaped in full, since stores disagree on whether a bare `+` is a space.
    const folders = (foldersOf(url) ?? []).map(encodeURIComponent);
    const path = [...folders, await keyOf(items)].join("/");
    const headers = {
      "content-type": "application/x-ndjson",
      // The request's signature covers the body through this header.
      "x-amz-content-sha256": await sha256Hex(body),
      // A bucket with Object Lock refuses an object without this one.
      "content-md5": toBase64(new Uint8Array(await crypto.subtle.digest("MD5", utf8(body)))),
    };
    return { method: "PUT", url: new URL(`${url.origin}/${path}`), headers, body };
  },

  // A store confirms an object with no body. An answer that has one is an error, or some other server's.
  entriesIn: (body, count) =>
    Array(count).fill(body.trim() ? (errorIn(body) ?? undefined) : { accepted: null }),
});
