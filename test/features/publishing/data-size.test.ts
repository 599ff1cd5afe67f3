import { describe, expect, test } from "vitest";
import { dataOfBatch, sizeGauge } from "../../../src/contract/data-size.js";
import { utf8 } from "../../../src/lib/bytes.js";
import { expectProblem, tenant } from "../../support/api.js";
import { application, expectError } from "../../support/svix.js";

const MIB = 1024 * 1024;
const CHUNK = 16 * 1024;
/** These members hold all that could be mistaken for the end of a string, of data or of an event. */
const TRICKY = String.raw`"data":{"data":[1,{}]},"a\"b":"\\","c":" \\\"}],: \u00e7é€😀\ud83d\ude00\n"`;

/** Returns JSON text of exactly this size, with no white space between its tokens. */
function dataOf(bytes, members = TRICKY) {
  const filled = (text) => `{${members},"text":"${text}"}`;
  return filled("x".repeat(bytes - utf8(filled("")).length));
}

/** Sends `start` byte by byte, and then the inside of a string that never ends. */
function endless(start) {
  const chunks = [...utf8(start)].map((byte) => Uint8Array.of(byte));
  const source = { bytes: 0 };
  const pull = (controller) => {
    const chunk = chunks.shift() ?? utf8("x".repeat(CHUNK));
    source.bytes += chunk.length;
    controller.enqueue(chunk);
  };
  return Object.assign(source, { stream: new ReadableStream({ pull }) });
}

describe("an event that never ends is refused once its data passes the limit", () => {
  const small = `{"type":"a.b","data":{${TRICKY}}},`;
  test.each([
    ["/v1/events", '{"type":"a.b","data" :', { field: "data" }],
    ["/v1/events", String.raw`{"reference":"\"data\":\\","d\u0061ta":`, { field: "data" }],
    [
      "/v1/events/batch",
      `{"events":[${small.repeat(3)}{"channels":["a","b"],"data":`,
      { field: "events[3].data", index: 3 },
    ],
  ])("on %s, after %s", async (path, start, location) => {
    const shop = await tenant();
    const source = endless(`${start}{${TRICKY},"text":"`);
    const answer = await shop.call("POST", path, source.stream);
    expectProblem(answer, 413, "payload_too_large", "over the limit of 1048576 bytes");
    expect(answer.body.errors).toEqual([{ ...location, detail: expect.any(String) }]);
    expect(source.bytes).toBeLessThan(MIB + 4 * CHUNK);
    expect(await shop.all("/v1/events")).toEqual([]);
  });

  test.each([
    ["payload", '"payload":{"text":"'],
    ["transformationsParams.rawPayload", '"transformationsParams":{"rawPayload":"[\\"'],
  ])("as Svix's %s", async (field, start) => {
    const app = await application();
    const source = endless(`{"eventType":"a.b",${start}`);
    const answer = await app.api.call("POST", `${app.path}/msg`, source.stream);
    expectError(answer, 413, "payload_too_large");
    expect(answer.body.detail.split(": ")[0]).toBe(field);
    expect(source.bytes).toBeLessThan(MIB + 4 * CHUNK);
  });
});

test("data is measured exactly, wherever the borders of its chunks fall", () => {
  const start = `{ "events": [{"data":{${TRICKY}}}, { "d\\u0061ta" :\n`;
  for (const size of [1, 2, 3, 5, 7]) {
    const read = (data) => {
      const bytes = utf8(`${start}${data} , "type": "a.b" }] }`);
      const gauge = sizeGauge(dataOfBatch);
      for (let at = 0; at < 420; at += size) gauge(bytes.subarray(at, at + size));
      gauge(bytes.subarray(420));
    };
    read(dataOf(MIB));
    expect(() => read(dataOf(MIB + 1))).toThrow("events[1].data: is over");
  }
});

test.each([
  ["/v1/events", (data) => ({ type: "a.b", data })],
  ["/v1/events/batch", (data) => ({ events: [{ data, type: "a.b" }] })],
  ["/msg", (payload) => ({ eventType: "a.b", payload })],
])("%s doesn't count the white space of pretty-printed data", async (path, wrap) => {
  const app = await application();
  const [api, url] = path === "/msg" ? [app.api, app.path + path] : [await tenant(), path];
  const items = JSON.stringify(Array.from({ length: 30_000 }, (_, n) => ({ sku: `s ${n}` })));
  const send = (bytes) => {
    const data = JSON.parse(dataOf(bytes, `"items":${items}`));
    return api.call("POST", url, JSON.stringify(wrap(data), null, 4));
  };
  expect((await send(MIB)).status).toBe(202);
  expect((await send(MIB + 1)).status).toBe(413);
});

test("Svix's raw payload is measured as it is delivered, however the request escapes it", async () => {
  const app = await application();
  const send = (bytes) => {
    const rawPayload = dataOf(bytes, `\n "é€😀": 1, ${TRICKY}`);
    const message = { eventType: "a.b", payload: {}, transformationsParams: { rawPayload } };
    const text = JSON.stringify(message).replace("é€😀", String.raw`\u00e9\u20ac\ud83d\ude00`);
    return app.api.call("POST", `${app.path}/msg`, text);
  };
  expect((await send(MIB)).status).toBe(202);
  expect((await send(MIB + 1)).body.detail).toContain("rawPayload: is over");
});

test("a batch may have 5 MiB, and not a byte more", async () => {
  const shop = await tenant();
  const batch = (last) => {
    const events = [MIB, MIB, MIB, MIB, last].map((n) => `{"type":"a.b","data":${dataOf(n)}}`);
    return `{"events":[${events}]}`;
  };
  const last = MIB - (utf8(batch(MIB)).length - 5 * MIB);
  const over = await shop.call("POST", "/v1/events/batch", batch(last + 1));
  expectProblem(over, 413, "payload_too_large", "over 5242880 bytes");
  expect((await shop.post("/v1/events/batch", batch(last))).data).toHaveLength(5);
});
