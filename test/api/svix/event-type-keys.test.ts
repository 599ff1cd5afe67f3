import { expect, test } from "vitest";
import { admin } from "../../support/api.js";
import { expectError, fresh, platformKey, TYPES } from "../../support/svix.js";

/* Both environments share one catalog, so a test key may change only what test keys have written. */

const changesTo = (name) => [
  ["PUT", `${TYPES}/${name}`, { description: "Changed" }],
  ["PATCH", `${TYPES}/${name}`, { description: "Changed" }],
  ["DELETE", `${TYPES}/${name}`],
  ["DELETE", `${TYPES}/${name}?expunge=true`],
];

async function expectLocked(name) {
  const tester = await platformKey("test");
  const before = await tester.get(`${TYPES}/${name}`);
  for (const request of changesTo(name))
    expectError(await tester.call(...request), 403, "insufficient access");
  expect(await tester.get(`${TYPES}/${name}`)).toEqual(before);
}

test("a test key can't change a type that a live key or the operator wrote", async () => {
  const [live, operators] = [fresh("type"), fresh("type")];
  await (await platformKey("live")).post(TYPES, { name: live, description: "Paid" });
  await admin.put(`/v1/event-types/${operators}`, { description: "Paid" });
  await expectLocked(live);
  await expectLocked(operators);
});

test("a test key manages a type that only test keys wrote", async () => {
  const name = fresh("type");
  await (await platformKey("test")).post(TYPES, { name, description: "Draft" });
  const other = await platformKey("test");
  for (const request of changesTo(name))
    expect((await other.call(...request)).status).toBeLessThan(300);
  expectError(await other.call("GET", `${TYPES}/${name}`), 404, "not_found");
});

test.each(["Draft", "Final"])(
  "a live key that saves a test key's type as %s takes it over",
  async (description) => {
    const name = fresh("type");
    await (await platformKey("test")).put(`${TYPES}/${name}`, { description: "Draft" });
    await (await platformKey("live")).put(`${TYPES}/${name}`, { description });
    await expectLocked(name);
  },
);

test("of two that create one type at once, one is refused and changes nothing", async () => {
  const [name, api] = [fresh("type"), await platformKey("live")];
  const answers = await Promise.all(
    ["One", "Two"].map((description) => api.call("POST", TYPES, { name, description })),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 409]);
  const created = answers.find(({ status }) => status === 201).body;
  expect(await api.get(`${TYPES}/${name}`)).toEqual(created);
});
