import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { useMinio } from "./minio.js";
import { bodiesOf, errorsOf, expectRefusalUntil, refusal, useEndpoints } from "./recado.js";
import { AWKWARD_DATA, RAW_PAYLOAD } from "./samples.js";

const minio = useMinio();
const newEndpoint = useEndpoints();

/** The endpoint's key may put objects in this bucket, and do nothing else. */
async function endpointFor(bucket, settings, tenant) {
  const auth = await minio.keyAllowing("s3:PutObject", `${bucket.arn}/*`);
  return newEndpoint({ kind: "s3", url: bucket.url, auth, ...settings }, tenant);
}

const dayOf = ({ created_at }) => created_at.slice(0, 10).replaceAll("-", "/");
const withoutHash = (key) => key.replace(/\/[0-9a-f]{32}\.jsonl$/, "");

test("each event is an object of one line, byte for byte, under its day", async () => {
  const bucket = await minio.bucket();
  const deliveries = await (await endpointFor(bucket)).deliver(AWKWARD_DATA);
  const objects = await bucket.objects();

  expect(errorsOf(deliveries)).toEqual(AWKWARD_DATA.map(() => [null]));
  const lines = bodiesOf(deliveries).map((body) => `${body}\n`);
  expect(objects.map(({ text }) => text).sort()).toEqual(lines);
  for (const { Key, ContentType } of objects) {
    expect(withoutHash(Key)).toBe(dayOf(deliveries[0]));
    expect(ContentType).toBe("application/x-ndjson");
  }
});

test("a batch is one object, with its lines in publish order", async () => {
  const bucket = await minio.bucket();
  const { deliver } = await endpointFor(bucket, { batch: { max_events: 100 } });
  const lines = (await deliver(AWKWARD_DATA)).map(({ body }) => `${body}\n`);
  expect(await bucket.objects()).toMatchObject([{ text: lines.join("") }]);
});

test("a raw payload loses only the white space between its tokens", async () => {
  const bucket = await minio.bucket();
  await (await endpointFor(bucket, {}, { envelope: "none" })).deliverRaw(RAW_PAYLOAD);
  const text = '{"name":"São  João","order":9007199254740993123}\n';
  expect(await bucket.objects()).toMatchObject([{ text }]);
});

test("a resend replaces its object, and adds none", async () => {
  const bucket = await minio.bucket();
  const { deliver, resend } = await endpointFor(bucket);
  const [delivery] = await deliver();
  expect(errorsOf([await resend(delivery)])).toEqual([[null, null]]);
  expect(await bucket.objects()).toHaveLength(1);
});

test.each([
  ["webhooks/live/", "webhooks/live"],
  ["paid orders", "paid orders"],
  ["paid%20orders/", "paid orders"],
  ["a+b/c%2Bd", "a+b/c+d"],
  ["notificações/São João 🎉", "notificações/São João 🎉"],
  ["shop=7/it's(1)*!~,;:@&$", "shop=7/it's(1)*!~,;:@&$"],
  ["100%25/what%3F%23", "100%/what?#"],
  ["a%2Fb", "a/b"],
])("the path %s is signed rightly, and gives the prefix %s", async (path, prefix) => {
  const bucket = await minio.bucket();
  const [delivery] = await (await endpointFor(bucket, { url: `${bucket.url}/${path}` })).deliver();
  expect(delivery.attempts).toMatchObject([{ error: null }]);
  const keys = (await bucket.objects()).map(({ Key }) => withoutHash(Key));
  expect(keys).toEqual([`${prefix}/${dayOf(delivery)}`]);
});

test("a custom x-amz-meta header is signed, and becomes the object's metadata", async () => {
  const bucket = await minio.bucket();
  // A signature covers a header's value with its runs of spaces folded.
  const headers = { "X-Amz-Meta-Shop": "Loja  do Zeca", "X-Trace": "unsigned" };
  await (await endpointFor(bucket, { headers })).deliver();
  expect(await bucket.objects()).toMatchObject([{ Metadata: { shop: "Loja  do Zeca" } }]);
});

describe("a refusal is logged in the store's words, and a resend arrives once it is mended", () => {
  const rootKeyWith = (fields) => () => ({ ...minio.adminKey, ...fields });
  const keyAllowing = (action, path) => (bucket) => minio.keyAllowing(action, bucket.arn + path);

  test.each([
    [
      "a wrong secret",
      rootKeyWith({ secret_access_key: "wrong" }),
      403,
      /^SignatureDoesNotMatch: The/,
    ],
    ["an unknown key", rootKeyWith({ access_key_id: "nobody" }), 403, /^InvalidAccessKeyId: The/],
    [
      "a wrong region",
      rootKeyWith({ region: "us-east-1" }),
      400,
      /^AuthorizationHeaderMalformed: .*region is wrong; expecting 'sa-east-1'/,
    ],
    ["a key that may only read", keyAllowing("s3:GetObject", "/*"), 403, /^AccessDenied: Access/],
    ["another prefix's key", keyAllowing("s3:PutObject", "/other/*"), 403, /^AccessDenied: Access/],
  ])("%s", async (_, keyFor, status, words) => {
    const bucket = await minio.bucket();
    const endpoint = await endpointFor(bucket, { auth: await keyFor(bucket) });
    const attempt = refusal(status, words);
    const mend = () => endpoint.update({ auth: minio.adminKey });
    await expectRefusalUntil(mend, { endpoint, arrived: bucket.objects, attempt });
  });

  test("no such bucket", async () => {
    const bucket = await minio.bucket();
    const url = `${minio.url}/${randomUUID()}`;
    const endpoint = await endpointFor(bucket, { url, auth: minio.adminKey });
    const attempt = refusal(404, /^NoSuchBucket: The specified bucket does not exist/);
    const mend = () => endpoint.update({ url: bucket.url });
    await expectRefusalUntil(mend, { endpoint, arrived: bucket.objects, attempt });
  });
});
