import { expect, test, vi } from "vitest";
import { tenant } from "../support/api.js";
import { application } from "../support/svix.js";

const unknown = Object.fromEntries(Array.from({ length: 60_000 }, (_, index) => [`k${index}`, 1]));
const event = { ...unknown, type: "order.paid", data: {} };

test.each([
  ["/v1/events", event, "k0"],
  ["/v1/events/batch", { events: [event] }, "events[0].k0"],
  ["/v1/endpoints", { ...unknown, url: "https://shop.example.com" }, "k0"],
  ["/msg", { ...unknown, eventType: "order.paid", payload: {} }, "k0"],
])(
  "%s names the first of 60,000 unknown keys, without going through the rest",
  async (path, body, first) => {
    const app = await application();
    const [api, url] = path === "/msg" ? [app.api, app.path + path] : [await tenant(), path];
    const text = JSON.stringify(body);
    const reads = vi.spyOn(JSON, "parse");
    const { body: answer } = await api.call("POST", url, text);
    const fields =
      answer.errors?.map(({ field }) => field) ?? answer.detail.map(({ loc }) => loc[1]);
    expect([fields[0], fields.length]).toEqual([first, 20]);
    expect(reads.mock.calls.length).toBeLessThan(100);
  },
);

test.each(["metadata", "headers"])("a wide %s is judged by its first keys", async (field) => {
  const wide = Object.fromEntries(Object.keys(unknown).map((key) => [key, "a"]));
  const body = { url: "https://shop.example.com", [field]: { ...wide, last: 1 } };
  const { body: answer } = await (await tenant()).call("POST", "/v1/endpoints", body);
  expect(answer.errors).toMatchObject([{ field }]);
});
