import { expect, test } from "vitest";
import { admin, expectProblem, tenant } from "../../support/api.js";
import { settle } from "../../support/clock.js";
import { application, expectInvalid } from "../../support/svix.js";
import { accepts } from "../../support/verifiers.js";

/* The same data, as different languages and clients write it. */

const FROM_PHP = String.raw`{"name":"Jos\u00e9","url":"a\/b","items":[{"n":9007199254740993,"p":2.50}]}`;
const FROM_JAVA = '{"items":[{"p":2.50,"n":9007199254740993}],"url":"a/b","name":"José"}';
const event = (data, more = '"id":"order-1"') => `{${more},"type":"order.paid","data":${data}}`;

test("the same value in another spelling is a replay, by id, by key and within a batch", async () => {
  const shop = await tenant();
  const { host } = await shop.endpoint();
  await shop.post("/v1/events", event(FROM_PHP));
  expect(await shop.post("/v1/events", event(FROM_JAVA))).toMatchObject({ replayed: true });

  const keyed = (data) =>
    shop.post("/v1/events", event(data, '"id":null'), { "idempotency-key": "k" });
  expect(await keyed(FROM_JAVA)).toMatchObject({ replayed: false });
  expect(await keyed(FROM_PHP)).toMatchObject({ replayed: true });

  const items = [FROM_PHP, FROM_JAVA].map((data) => event(data, '"id":"order-2"'));
  const { data } = await shop.post("/v1/events/batch", `{"events":[${items}]}`);
  expect(data.map(({ replayed }) => replayed)).toEqual([false, true]);
  await settle();
  expect(host.requests).toHaveLength(3);
  expect(host.requests[0].body).toContain(FROM_PHP);
});

test.each([
  ["a number that a double can't tell apart", event(FROM_JAVA.replace("993", "992"))],
  ["a number as a string", event(FROM_JAVA.replace("2.50", '"2.50"'))],
  ["another reference", event(FROM_JAVA, '"id":"order-1","reference":"7"')],
])("%s is still another event", async (_, other) => {
  const shop = await tenant();
  await shop.post("/v1/events", event(FROM_PHP));
  expectProblem(await shop.call("POST", "/v1/events", other), 409, "idempotency_conflict");
});

test.each([
  ['{"total":"bad","total":1}', "data.total"],
  [String.raw`{"total":1,"a":[{},"total",{"b":{},"x":1,"\u0078":2}]}`, "data.a[2].x"],
])("an enforced type refuses the repeated key of %s", async (data, field) => {
  const schema = { properties: { total: { type: "number" } } };
  await admin.put("/v1/event-types/total.set", { description: "", schema, enforce: true });
  const shop = await tenant();
  const publish = (text) => shop.call("POST", "/v1/events", `{"type":"total.set","data":${text}}`);
  expectProblem(await publish(data), 422, "schema_mismatch", `${field}: appears twice`);
  expect((await publish('{"total":1,"a":{"total":"a"},"b":["a","a"]}')).status).toBe(202);
});

test.each(['{"n": 1}\n', ' \r\n[\n\t{"n" : 1, "é:" : "a b"}\n] '])(
  "the raw payload %j is delivered byte for byte",
  async (rawPayload) => {
    const app = await application();
    const { host, path } = await app.endpoint();
    const message = await app.publish({ payload: {}, transformationsParams: { rawPayload } });
    await settle();
    const { key } = await app.api.get(`${path}/secret`);
    expect(host.requests).toMatchObject([{ body: rawPayload }]);
    const headers = Object.entries(host.requests[0].headers).map(([name, value]) => [
      name.replace("svix-", "webhook-"),
      value,
    ]);
    expect(
      await accepts("standard", key, { body: rawPayload, headers: Object.fromEntries(headers) }),
    ).toBe(true);
    expect((await app.api.get(message.path)).payload).toEqual(JSON.parse(rawPayload));
  },
);

test("a message has up to 10 channels", async () => {
  const app = await application();
  const channels = Array.from({ length: 11 }, (_, index) => `c${index}`);
  const { host } = await app.endpoint(200, { channels: ["c9"] });
  await app.publish({ channels: channels.slice(0, 10) });
  expectInvalid(await app.send({ channels }), "body.channels", "at most 10");
  await settle();
  expect(host.requests).toHaveLength(1);
});
