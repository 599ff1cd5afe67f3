import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { verify } from "../../src/client/verify.js";
import { MASK } from "../../src/contract/endpoints.js";
import { DAY, iso, MINUTE } from "../../src/lib/time.js";
import { account, tenant } from "../support/api.js";
import { AWS, AWS_KEY, AWS_KINDS, awsEndpoint } from "../support/aws.js";
import { advance, runKeepers, settle, skip } from "../support/clock.js";
import { deliver, publishText, script } from "../support/scripts.js";
import { application } from "../support/svix.js";

const DATA = String.raw`{"t":"ação 👩 \"\u00e9\" \n","n":9007199254740993123}`;
const IN_TENS = { batch: { max_events: 10 } };

const inputOf = ({ body }) => JSON.parse(body);
const attributesOf = ({ MessageAttributes }) =>
  Object.fromEntries(
    Object.entries(MessageAttributes).map(([name, value]) => [name, value.StringValue]),
  );

describe.each(AWS_KINDS)("%s", (kind) => {
  test.each([{}, IN_TENS])("gets a webhook's very body, with %j", async (settings) => {
    const shop = await tenant();
    const { host } = await awsEndpoint(shop, kind, settings);
    const plain = await shop.endpoint();
    await publishText(shop, DATA);
    await settle();
    expect(host.bodies()).toEqual([[plain.host.requests[0].body]]);
    const day = iso(Date.now()).slice(0, 10).replaceAll("-", "");
    const service = kind === "eventbridge" ? "events" : kind;
    expect(host.requests[0].headers.authorization).toContain(
      `Credential=${AWS_KEY.access_key_id}/${day}/sa-east-1/${service}/aws4_request`,
    );
    expect(host.requests[0].redirect).toBe("manual");
    expect(await shop.deliveries("status=delivered")).toHaveLength(2);
  });

  test("has filters, and batches in publish order", async () => {
    const shop = await tenant();
    const { host } = await awsEndpoint(shop, kind, { ...IN_TENS, filter: { paid: true } });
    await shop.publish({ data: { paid: false } });
    const ids = await shop.publishMany(23, { data: { paid: true } });
    await settle();
    expect(host.batches()).toEqual([ids.slice(0, 10), ids.slice(10, 20), ids.slice(20)]);
    const sizes = (await shop.deliveries()).map(({ attempts }) => attempts[0].batch_size);
    expect(sizes).toEqual([3, 3, 3, ...Array(20).fill(10)]);
  });

  test("sends what a script makes, and lets it choose nothing else", async () => {
    const shop = await tenant();
    const code = `const { skip, route } = w.payload.data; w.cancel = skip;
      if (route) w.url = "https://example.com/"; w.payload = { sawUrl: "url" in w };`;
    const { host } = await awsEndpoint(shop, kind, { transformation: script(code) });
    expect(await deliver(shop)).toMatchObject({ status: "delivered" });
    expect(await deliver(shop, { data: { skip: true } })).toMatchObject({ skipped: true });
    expect((await deliver(shop, { data: { route: true } })).attempts).toMatchObject([
      { error: "transformation", error_detail: expect.stringContaining("only payload and cancel") },
    ]);
    expect(host.bodies()).toEqual([['{"sawUrl":false}']]);
  });

  test("takes a test, a resend and a recovery", async () => {
    const shop = await tenant({ policy: { retry_schedule: [] } });
    const { host, path } = await awsEndpoint(shop, kind);
    const { answer } = host;
    const since = iso(Date.now());
    host.answer = 500;
    const [first, second] = [await deliver(shop), await deliver(shop)];
    host.answer = answer;
    await shop.post(`${path}/test`);
    await settle();
    await shop.post(`/v1/deliveries/${first.id}/resend`);
    await settle();
    await shop.post(`${path}/recover`, { since });
    await runKeepers();
    await advance(MINUTE);
    expect(host.batches().slice(3)).toEqual([[first.event_id], [second.event_id]]);
    expect(await shop.deliveries("status=delivered")).toHaveLength(3);
  });

  test("has a preview that tells nothing of a variable, escaped or hashed", async () => {
    const shop = await tenant();
    const { path } = await awsEndpoint(shop, kind);
    const previews = [];
    for (const KEY of ['top"secret\\value', "another\nvalue"]) {
      const trial = { type: "a", data: {}, transformation: script("w.payload = w.env;", { KEY }) };
      const preview = await shop.post(`${path}/preview`, trial);
      previews.push([preview.headers, AWS[kind].bodiesIn(preview)]);
    }
    expect(previews[0]).toEqual(previews[1]);
    expect(previews[0][1]).toEqual([`{"KEY":"${MASK}"}`]);
  });

  test("has a preview that is its request, less the signatures", async () => {
    const shop = await tenant();
    const { host, path } = await awsEndpoint(shop, kind, { headers: { "x-amz-meta-a": "marker" } });
    const { event_id } = await deliver(shop);
    const preview = await shop.post(`${path}/preview`, { event_id });
    const [request] = host.requests;
    expect(AWS[kind].bodiesIn(preview)).toEqual(AWS[kind].bodiesIn(request));
    expect(preview).toMatchObject({
      method: request.method,
      headers: {
        authorization: MASK,
        "x-amz-meta-a": MASK,
        "content-type": request.headers["content-type"],
      },
    });
    expect(preview.body).not.toContain("v1,");
    expect(request.headers.authorization).toMatch(/SignedHeaders=\S*x-amz-meta-a/);
    expect(host.requests).toHaveLength(1);
  });
});

describe("sqs", () => {
  test.each(["standard", "loja", "qorvie", "svix"])(
    "has each message's id, type and signature as attributes, under %s",
    async (profile) => {
      const shop = await tenant({ profile });
      const { host, secret } = await awsEndpoint(shop, "sqs", IN_TENS);
      const ids = await shop.publishMany(2);
      await settle();
      const [request] = host.requests;
      expect(request).toMatchObject({
        url: `https://${host.hostname}/`,
        headers: { "x-amz-target": "AmazonSQS.SendMessageBatch" },
      });
      expect(inputOf(request).QueueUrl).toBe(host.url);
      expect(inputOf(request).Entries).toHaveLength(2);
      for (const [index, entry] of inputOf(request).Entries.entries()) {
        const [headers, body] = [attributesOf(entry), entry.MessageBody];
        expect(headers).toMatchObject({ id: ids[index], type: "order.paid" });
        expect(Object.keys(headers).length).toBeLessThanOrEqual(10);
        expect(await verify({ secret, profile, headers, body })).toMatchObject({ id: ids[index] });
        expect(entry).not.toHaveProperty("MessageGroupId");
      }
    },
  );

  test("escapes the two characters that it refuses, and signs what is sent", async () => {
    const shop = await tenant();
    const { host, secret } = await awsEndpoint(shop, "sqs");
    const data = { t: "a\uFFFE\\\uFFFF" };
    await deliver(shop, { data });
    const message = inputOf(host.requests[0]);
    expect(message.MessageBody).not.toMatch(/[\uFFFE\uFFFF]/);
    expect(new Webhook(secret).verify(message.MessageBody, attributesOf(message))).toMatchObject({
      data,
    });
  });

  test("a FIFO queue has one group, drops a retry and takes a resend", async () => {
    const shop = await tenant();
    const { host, id, path } = await awsEndpoint(shop, "sqs");
    await shop.patch(path, { url: `${host.url}.fifo` });
    const { answer } = host;
    host.answer = 500;
    const delivery = await deliver(shop);
    host.answer = answer;
    await advance(MINUTE);
    await shop.post(`/v1/deliveries/${delivery.id}/resend`);
    await settle();
    await deliver(shop);
    const messages = host.requests.map(inputOf);
    expect(messages.map((message) => message.MessageGroupId)).toEqual(Array(4).fill(id));
    const [first, retry, ...others] = messages.map((message) => message.MessageDeduplicationId);
    expect(retry).toBe(first);
    expect(new Set([first, ...others]).size).toBe(3);
  });

  test("a bare event stays bare in a batch, since it is a message of its own", async () => {
    const shop = await tenant({ policy: { envelope: "none" } });
    const { host } = await awsEndpoint(shop, "sqs", IN_TENS);
    await shop.publishMany(2, { data: [1] });
    await settle();
    expect(host.bodies()).toEqual([["[1]", "[1]"]]);
  });
});

describe("eventbridge", () => {
  test("has the body as Detail and the type as DetailType", async () => {
    const shop = await tenant({ policy: { envelope: "none" } });
    const { host } = await awsEndpoint(shop, "eventbridge");
    await deliver(shop);
    expect(host.requests[0].headers).toMatchObject({
      "x-amz-target": "AWSEvents.PutEvents",
      "content-type": "application/x-amz-json-1.1",
    });
    expect(inputOf(host.requests[0]).Entries).toEqual([
      {
        EventBusName: "orders",
        Source: "com.example.shop",
        DetailType: "order.paid",
        Detail: '{"order":2207}',
      },
    ]);
  });

  test("gets only objects: a bare list in its envelope, and none from a script", async () => {
    const shop = await tenant({ policy: { envelope: "none" } });
    const { host, path } = await awsEndpoint(shop, "eventbridge");
    const { event_id: id } = await deliver(shop, { data: [1] });
    await shop.patch(path, { transformation: script("w.payload = [2];") });
    expect((await deliver(shop)).attempts).toMatchObject([
      { error: "transformation", error_detail: expect.stringContaining("must be an object") },
    ]);
    expect(
      host
        .bodies()
        .flat()
        .map((body) => JSON.parse(body)),
    ).toMatchObject([{ id, data: [1] }]);
  });
});

describe("s3", () => {
  test("names an object by its first event's day and its deliveries, so a retry replaces it", async () => {
    const shop = await tenant({ policy: { retry_schedule: [2 * 86_400] } });
    const { host } = await awsEndpoint(shop, "s3", IN_TENS);
    const day = iso(Date.now()).slice(0, 10).replaceAll("-", "/");
    await shop.publish();
    skip(DAY);
    await shop.publish();
    host.answer = 500;
    await settle();
    host.answer = 200;
    await advance(3 * DAY);
    await deliver(shop);
    const [first, retry, other] = host.requests;
    expect(first.method).toBe("PUT");
    expect(first.url).toMatch(new RegExp(`^${host.url}${day}/[0-9a-f]{32}\\.jsonl$`));
    expect(host.bodies()[0]).toHaveLength(2);
    expect([retry.url, retry.body]).toEqual([first.url, first.body]);
    expect(other.url.slice(-38)).not.toBe(first.url.slice(-38));
  });

  test.each([
    ["", "/"],
    ["/orders", "/orders/"],
    ["/orders//a b+ç%2B/", "/orders/a%20b%2B%C3%A7%2B/"],
  ])("puts objects for the path %j under %s", async (given, prefix) => {
    const shop = await tenant();
    const { host, path } = await awsEndpoint(shop, "s3");
    await shop.patch(path, { url: `https://${host.hostname}${given}` });
    await deliver(shop);
    expect(new URL(host.requests[0].url).pathname.replace(/\d{4}\/\d\d\/.*/, "")).toBe(prefix);
  });

  test("writes a raw payload on one line", async () => {
    const app = await application();
    const { host } = await awsEndpoint(await account(app.id), "s3");
    const rawPayload = '{\r\n  "t": "a  b",\n  "n": 1.50\n}\n';
    await app.publish({
      eventType: "a.b",
      payload: {},
      transformationsParams: { rawPayload },
    });
    await settle();
    expect(host.requests[0].body).toBe('{"t":"a  b","n":1.50}\n');
  });
});
