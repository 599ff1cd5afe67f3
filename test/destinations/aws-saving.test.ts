import { expect, test } from "vitest";
import { MASK } from "../../src/contract/endpoints.js";
import { badFields, expectProblem, tenant } from "../support/api.js";
import { AWS, AWS_KEY, AWS_KINDS, awsEndpoint, awsService } from "../support/aws.js";
import { network } from "../support/network.js";
import { tokenServer } from "../support/oauth.js";
import { script } from "../support/scripts.js";

async function create(kind, more) {
  const shop = await tenant();
  return shop.call("POST", "/v1/endpoints", { ...awsService(kind).settings, ...more });
}

const keyIn = (region) => ({ ...AWS_KEY, region });

test.each(AWS_KINDS)("an endpoint of kind %s reads back with its secret masked", async (kind) => {
  const shop = await tenant();
  const pasted = {
    ...AWS_KEY,
    access_key_id: ` ${AWS_KEY.access_key_id}\r\n`,
    region: "sa-east-1 ",
  };
  const { path, host } = await awsEndpoint(shop, kind, { auth: pasted });
  const read = await shop.get(path);
  expect(read).toMatchObject({ kind, url: host.url, options: AWS[kind].options ?? {} });
  expect(read.auth).toEqual({ ...AWS_KEY, secret_access_key: MASK });
  expect(await shop.patch(path, { url: read.url, auth: read.auth })).toEqual(read);
});

test.each([
  ["sqs", "https://sqs.sa-east-1.amazonaws.com/123456789012/orders.fifo", "sa-east-1"],
  ["sqs", "https://sqs.cn-north-1.amazonaws.com.cn/123456789012/orders/", "cn-north-1"],
  ["sqs", "https://queue.amazonaws.com/123456789012/orders", "us-east-1"],
  ["eventbridge", "https://events-fips.us-gov-west-1.amazonaws.com/", "us-gov-west-1"],
  ["s3", "https://my.dotted-eu-west-1.s3.sa-east-1.amazonaws.com", "sa-east-1"],
  ["s3", "https://s3.example.com.s3.amazonaws.com", "sa-east-1"],
  ["s3", "https://s3-logs.s3.amazonaws.com", "sa-east-1"],
  ["s3", "https://s3.dualstack.sa-east-1.amazonaws.com/orders", "sa-east-1"],
  ["s3", "https://orders.s3-us-west-2.amazonaws.com/a b/ç+/", "us-west-2"],
  ["s3", "https://0123abcd.r2.cloudflarestorage.com/orders", "auto"],
  ["s3", "https://orders.0123abcd.r2.cloudflarestorage.com", "auto"],
  ["s3", "https://orders.nyc3.digitaloceanspaces.com", "us-east-1"],
])("%s takes %s", async (kind, url, region) => {
  const { status, text } = await create(kind, { url, auth: keyIn(region) });
  expect(status, text).toBe(201);
});

test.each([
  ["sqs", "arn:aws:sqs:sa-east-1:123456789012:orders"],
  ["sqs", "https://sqs.sa-east-1.amazonaws.com"],
  ["sqs", "https://sqs.sa-east-1.amazonaws.com/orders"],
  ["sqs", "https://sa-east-1.console.aws.amazon.com/sqs/v3/home?region=sa-east-1#/queues"],
  ["eventbridge", "arn:aws:events:sa-east-1:123456789012:event-bus/orders"],
  ["eventbridge", "https://events.sa-east-1.amazonaws.com/orders"],
  ["s3", "s3://orders/webhooks/"],
  ["s3", "https://s3.sa-east-1.amazonaws.com/"],
  ["s3", "https://s3.amazonaws.com"],
  ["s3", "https://s3.us-west-004.backblazeb2.com"],
  ["s3", "https://storage.googleapis.com"],
  ["s3", "https://orders.s3-website-sa-east-1.amazonaws.com"],
  ["s3", "https://pub-0123abcd.r2.dev"],
  ["s3", "https://0123abcd.eu.r2.cloudflarestorage.com"],
  ["s3", "https://s3.console.aws.amazon.com/s3/buckets/orders"],
  ["s3", "https://orders.s3.amazonaws.com/webhooks?X-Amz-Signature=1"],
  ["s3", "https://orders.s3.amazonaws.com/100%"],
])("%s refuses %s, and shows a URL that would do", async (kind, url) => {
  const response = await create(kind, { url });
  expectProblem(response, 400, "invalid_request", "must be like https://");
  expect(badFields(response)).toEqual(["url"]);
});

test.each([
  ["s3", "https://sqs.sa-east-1.amazonaws.com/123456789012/orders", "sqs"],
  ["sqs", "https://orders.s3.sa-east-1.amazonaws.com/a/b", "s3"],
  ["sqs", "https://hooks.slack.com/services/T0/B0", "slack"],
  ["eventbridge", "https://sqs.sa-east-1.amazonaws.com", "sqs"],
])("%s refuses %s, and names its kind", async (kind, url, served) => {
  expectProblem(await create(kind, { url }), 400, "invalid_request", `choose the kind ${served}`);
});

test.each(AWS_KINDS)("the URL of %s passes the address check", async (kind) => {
  const { host, settings } = awsService(kind);
  network.zones.set(host.hostname, { A: ["10.0.0.7"] });
  expectProblem(await create(kind, settings), 422, "url_not_allowed");
});

test.each([
  ["sqs", { auth: undefined }, ["auth"]],
  [
    "s3",
    { auth: { type: "aws" } },
    ["auth.access_key_id", "auth.secret_access_key", "auth.region"],
  ],
  ["s3", { auth: { ...AWS_KEY, type: "iam" } }, ["auth.type"]],
  ["s3", { auth: { ...AWS_KEY, secret_access_key: MASK } }, ["auth.secret_access_key"]],
  ["s3", { auth: { ...AWS_KEY, access_key_id: "wJalr/K7MDENG/bPxRfi" } }, ["auth.access_key_id"]],
  ["s3", { auth: keyIn("South America (São Paulo)") }, ["auth.region"]],
  ["sqs", { url: "https://sqs.us-east-1.amazonaws.com/123456789012/orders" }, ["auth.region"]],
  ["sqs", { url: "https://us-east-2.queue.amazonaws.com/123456789012/orders" }, ["auth.region"]],
  ["s3", { url: "https://user:password@orders.s3.amazonaws.com" }, ["url"]],
  ["eventbridge", { options: {}, auth: null }, ["options.event_bus", "options.source", "auth"]],
  [
    "eventbridge",
    { options: { event_bus: "my bus", source: "aws.s3" } },
    ["options.event_bus", "options.source"],
  ],
  ["sqs", { options: { source: "shop", template: "x" } }, ["options.template", "options.source"]],
  ["sqs", { batch: { max_events: 11 } }, ["batch.max_events"]],
  ["eventbridge", { batch: { max_events: 11 } }, ["batch.max_events"]],
  ["sqs", { batch: { max_events: 2 }, ordering: "strict" }, ["batch"]],
  ["eventbridge", { batch: { max_events: 2 }, ordering: "strict" }, ["batch"]],
  ["sqs", { headers: { "X-Amz-Target": "AmazonSQS.PurgeQueue" } }, ["headers.X-Amz-Target"]],
  [
    "s3",
    { headers: { "x-amz-copy-source": "a/b", Authorization: "x" } },
    ["headers.x-amz-copy-source", "headers.Authorization"],
  ],
])("%s refuses %j by field", async (kind, settings, fields) => {
  const response = await create(kind, settings);
  expect([response.status, badFields(response)]).toEqual([400, fields]);
});

test("each kind takes only its own type of auth", async () => {
  const shop = await tenant();
  const { auth: oauth, url } = tokenServer();
  const refused = async (settings) => badFields(await shop.call("POST", "/v1/endpoints", settings));
  expect(await refused({ url, auth: AWS_KEY })).toEqual(["auth.type"]);
  expect(await refused({ ...awsService("sqs").settings, auth: oauth })).toEqual(["auth.type"]);
  expect(await refused({ kind: "slack", url, auth: oauth })).toEqual(["auth"]);
});

test("an edit can't take away what the kind needs, or add strict order to a queue's batches", async () => {
  const shop = await tenant();
  const { path } = await awsEndpoint(shop, "eventbridge", { batch: { max_events: 10 } });
  const before = await shop.get(path);
  for (const patch of [{ auth: null }, { options: null }, { ordering: "strict" }])
    expectProblem(await shop.call("PATCH", path, patch), 400, "invalid_request");
  expect(await shop.get(path)).toEqual(before);
});

test("a bucket takes large batches in strict order, and a bus may be named by its ARN", async () => {
  const strict = { batch: { max_events: 100 }, ordering: "strict" };
  expect((await create("s3", strict)).status).toBe(201);
  const event_bus = "arn:aws:events:sa-east-1:123456789012:event-bus/orders";
  expect((await create("eventbridge", { options: { event_bus, source: "shop" } })).status).toBe(
    201,
  );
});

test.each([
  ["sqs", ({ url }) => ({ url: url.replace("123456789012", "999999999999") })],
  ["s3", ({ url }) => ({ url: url.replace("/orders/", "/mine/") })],
  ["eventbridge", ({ options }) => ({ options: { ...options, event_bus: "mine" } })],
  ["eventbridge", () => ({ auth: { ...AWS_KEY, access_key_id: "AKIAOFANOTHERACCOUNT" } })],
])(
  "headers and variables don't follow %s to another owner at the same origin",
  async (kind, moveOf) => {
    const shop = await tenant();
    const sealed = {
      headers: { "x-amz-meta-a": "b" },
      transformation: script("", { KEY: "value" }),
    };
    const endpoint = await awsEndpoint(shop, kind, sealed);
    const refused = async (more) =>
      badFields(await shop.call("PATCH", endpoint.path, { ...moveOf(endpoint), ...more }));
    const { headers, transformation } = endpoint;
    expect(await refused({})).toEqual(["headers"]);
    expect(await refused({ headers: sealed.headers })).toEqual(["transformation"]);
    expect(await refused({ ...sealed, headers })).toEqual(["headers.x-amz-meta-a"]);
    expect(await refused({ ...sealed, transformation })).toEqual(["transformation.variables.KEY"]);
    await shop.patch(endpoint.path, { auth: { ...AWS_KEY, secret_access_key: "rotated" } });
    expect(await refused(sealed)).toBeUndefined();
  },
);

test("they stay through a new key for a bus that has its ARN, and through a closing slash", async () => {
  const shop = await tenant();
  const headers = { "x-amz-meta-a": "b" };
  const options = { event_bus: "arn:aws:events:sa-east-1:123456789012:event-bus/a", source: "s" };
  const bus = await awsEndpoint(shop, "eventbridge", { headers, options });
  const auth = { ...AWS_KEY, access_key_id: "AKIAOFTHENEXTKEY" };
  expect(await shop.patch(bus.path, { auth })).toMatchObject({ headers: bus.headers });
  const queue = await awsEndpoint(shop, "sqs", { headers });
  expect(await shop.patch(queue.path, { url: `${queue.url}/` })).toMatchObject({
    headers: queue.headers,
  });
});
