import { beforeEach, describe, expect, test } from "vitest";
import { iso, MINUTE } from "../../../src/lib/time.js";
import { admin } from "../../support/api.js";
import { advance, skip } from "../../support/clock.js";
import { rowsIn, seed } from "../../support/d1.js";
import { move, useShards } from "../../support/shards.js";
import {
  APPS,
  application,
  expectInvalid,
  fresh,
  platformKey,
  TYPES,
  walk,
} from "../../support/svix.js";

beforeEach(() => useShards());

const idsOf = (items) => items.map(({ id }) => id);

async function inTurns(count, make) {
  const made = [];
  for (let n = 0; n < count; n++) made.push(await make(n));
  return made;
}

/** A walk to the end finds `expected`, and so does one from the last page back to the start. */
async function expectBothWays(api, url, expected) {
  const { ids, pages } = await walk(api, url);
  expect(ids, url).toEqual(expected);
  const last = pages.at(-1);
  if (!last.prevIterator) return;
  const earlier = await walk(api, url, { from: last.prevIterator, back: true });
  expect([...earlier.ids, ...ids.slice(ids.length - last.data.length)], url).toEqual(expected);
}

/** It tries each message once, and its receiver answers with the status that the payload asks for. */
async function obedient(options) {
  const app = await application(options);
  await admin.put(`/v1/tenants/${app.id}`, { policy: { retry_schedule: [] } });
  const endpoint = await app.endpoint(({ body }) => JSON.parse(body).status ?? 200);
  const deliver = async (fields) => {
    const message = await app.publish(fields);
    await advance(MINUTE);
    return message;
  };
  return {
    ...app,
    hook: endpoint,
    deliver,
    attempts: `${app.path}/attempt/endpoint/${endpoint.id}`,
  };
}

describe.each([
  [
    "applications",
    async (api) => [
      APPS,
      async (n) => (await application({ api, shard: `SHARD_${(n % 3) + 1}` })).id,
    ],
  ],
  [
    "endpoints",
    async (api) => {
      const app = await application({ api });
      return [`${app.path}/endpoint`, async () => (await app.endpoint()).id];
    },
  ],
  [
    "event types",
    (api) => [TYPES, async (n) => (await api.post(TYPES, { name: `t${n}`, description: "" })).name],
  ],
])("%s", (_, open) => {
  test("page both ways in both orders, and a walk outlives the item that it stopped at", async () => {
    const api = await platformKey("test");
    const [path, make] = await open(api);
    const ids = await inTurns(5, make);
    await expectBothWays(api, `${path}?limit=2&order=ascending`, ids);
    await expectBothWays(api, `${path}?limit=2&order=descending`, ids.toReversed());
    const between = async (pages) => {
      if (pages > 1) return;
      await api.delete(`${path}/${ids[1]}`);
      ids.push(await make(5));
    };
    expect((await walk(api, `${path}?limit=2&order=ascending`, { between })).ids).toEqual(ids);
    expectInvalid(await api.call("GET", `${path}?limit=251`), "query.limit");
    expect(await api.get(`${path}?order=ascending&iterator=zzz`)).toEqual({
      data: [],
      iterator: null,
      done: true,
    });
  });
});

test("messages and attempts keep each filter, both ways", async () => {
  const app = await obedient();
  const { api, hook } = app;
  const sent = await inTurns(9, (n) =>
    app.deliver({
      eventType: ["a", "b", "c"][n % 3],
      channels: n % 2 ? ["eu", "br"] : null,
      payload: { status: [200, 200, 404, 503][n % 4] },
    }),
  );
  const { items: attempts } = await walk(api, `${app.attempts}?limit=250`);
  const [messages, tries] = [idsOf(sent), idsOf(attempts).reverse()];
  expect(attempts.map(({ msgId }) => msgId).reverse()).toEqual(messages);
  const pick = (ids, chosen) => chosen.map((n) => ids[n]).reverse();
  const check = (path, query, ids, chosen) =>
    expectBothWays(api, `${path}?limit=2&${query}`, pick(ids, chosen));
  const around = (n, ms) => iso(Date.parse(sent[n].timestamp) + ms);

  for (const [query, chosen] of [
    ["", [0, 1, 2, 3, 4, 5, 6, 7, 8]],
    ["channel=eu", [1, 3, 5, 7]],
    ["event_types=a,c", [0, 2, 3, 5, 6, 8]],
    ["event_types=a&event_types=b&channel=br", [1, 3, 7]],
    ["event_types[]=b", [1, 4, 7]],
    [`after=${around(2, 100)}&before=${around(7, 0)}`, [3, 4, 5, 6]],
  ]) {
    await check(`${app.path}/msg`, query, messages, chosen);
    await check(`${hook.path}/msg`, query, messages, chosen);
    await check(app.attempts, query, tries, chosen);
  }
  for (const [query, chosen] of [
    ["status=0", [0, 1, 4, 5, 8]],
    ["status=2", [2, 3, 6, 7]],
    ["status=3", []],
  ]) {
    await check(`${hook.path}/msg`, query, messages, chosen);
    await check(app.attempts, query, tries, chosen);
  }
  await check(app.attempts, "status_code_class=400", tries, [2, 6]);

  const [newest] = (await api.get(`${app.attempts}?with_msg=true`)).data;
  expect(newest.msg).toMatchObject({ id: messages[8], payload: { status: 200 } });
  expect((await app.list("/msg?with_content=false"))[0].payload).toEqual({});
});

test("a message's endpoints and attempts page both ways, and include a deleted endpoint", async () => {
  const app = await application();
  const { api } = app;
  const endpoints = await inTurns(3, (n) => app.endpoint(n ? 200 : 500));
  const message = await app.publish();
  await advance(MINUTE);
  await api.delete(endpoints[2].path);
  await expectBothWays(api, `${message.path}/endpoint?limit=1`, idsOf(endpoints));
  expect((await app.list(`/msg/${message.id}/endpoint`))[0]).toMatchObject({
    statusText: "sending",
    nextAttempt: expect.any(String),
  });
  const attempts = await app.list(`/attempt/msg/${message.id}`);
  expect(attempts).toHaveLength(4);
  const failing = idsOf(attempts.filter(({ endpointId }) => endpointId === endpoints[0].id));
  for (const [url, ids] of [
    [`${app.path}/attempt/msg/${message.id}?`, idsOf(attempts)],
    [`${message.path}/attempt?endpoint_id=${endpoints[0].id}&`, failing],
    [`${message.path}/endpoint/${endpoints[0].id}/attempt?`, failing],
  ])
    await expectBothWays(api, `${url}limit=1`, ids);
});

test.each([
  ["messages", ({ path }) => `${path}/msg`],
  ["an endpoint's messages", ({ hook }) => `${hook.path}/msg`],
  ["attempts", ({ attempts }) => attempts],
])("a walk of %s loses nothing beside publishing, expunging and moves", async (_, pathOf) => {
  const app = await obedient({ shard: "SHARD_1" });
  const url = `${pathOf(app)}?limit=2`;
  const messagesOf = ({ items }) => items.map(({ id, msgId = id }) => msgId).reverse();
  const sent = await inTurns(6, () => app.deliver());
  const earlier = idsOf(sent);
  const disturbing = (shards) => async (pages) => {
    if (pages > 2) return;
    sent.push(await app.deliver());
    await app.api.delete(`${sent[6 - 2 * pages].path}/content`);
    await move(app, shards[pages - 1]);
  };
  const forth = await walk(app.api, url, { between: disturbing(["DB", "SHARD_2"]) });
  expect(messagesOf(forth)).toEqual(earlier);
  const from = forth.pages.at(-1).prevIterator;
  const between = disturbing(["SHARD_3", "SHARD_1"]);
  expect(messagesOf(await walk(app.api, url, { from, back: true, between }))).toEqual(
    idsOf(sent.slice(2)),
  );
});

test("a page of large messages ends early, and the walk goes on", async () => {
  const app = await obedient();
  const sent = await inTurns(12, () => app.deliver({ payload: { text: "x".repeat(250_000) } }));
  for (const url of [`${app.path}/msg?limit=50`, `${app.attempts}?with_msg=true`]) {
    const { pages, items } = await walk(app.api, url);
    expect(pages).toHaveLength(2);
    expect(items.map(({ id, msgId = id }) => msgId).reverse()).toEqual(idsOf(sent));
  }
});

describe("in a large application", () => {
  /** Events for another endpoint, 100 to the millisecond. */
  async function crowd(app, count) {
    await seed(app, fresh("ep"), count, "delivered");
    await rowsIn(
      "SHARD_1",
      `UPDATE events SET received_at = received_at + CAST((seq - (SELECT max(seq) FROM events) + ?1) / 100 AS INTEGER)
       WHERE seq > (SELECT max(seq) FROM events) - ?1`,
      count,
    );
    skip(MINUTE);
  }

  test("a search stops at its bound, and the next page takes it up", async () => {
    const app = await obedient({ shard: "SHARD_1" });
    const sent = [];
    for (const count of [26_000, 6000, 0]) {
      sent.unshift(...(await inTurns(2, () => app.deliver({ eventType: "rare" }))).reverse());
      if (count) await crowd(app, count);
    }
    const attempts = await walk(app.api, `${app.attempts}?limit=1`);
    expect(attempts.items.map(({ msgId }) => msgId)).toEqual(idsOf(sent));
    for (const [url, ids] of [
      [`${app.path}/msg?event_types=rare&`, idsOf(sent)],
      [`${app.hook.path}/msg?`, idsOf(sent)],
      [`${app.attempts}?`, attempts.ids],
    ]) {
      expect(await app.api.get(`${url}limit=50`)).toMatchObject({
        data: { length: 4 },
        done: false,
      });
      for (const limit of [1, 4, 50]) await expectBothWays(app.api, `${url}limit=${limit}`, ids);
      expect((await walk(app.api, `${url}limit=50`, { from: "-", back: true })).ids).toEqual(ids);
    }
  });

  test("an iterator of attempts from when it was small still holds, both ways", async () => {
    const app = await obedient({ shard: "SHARD_1" });
    const url = `${app.attempts}?limit=1`;
    const [oldest, , newer] = await inTurns(3, () => app.deliver());
    const [, middle] = (await walk(app.api, url)).pages;
    await crowd(app, 6000);
    const newest = await app.deliver();
    const messagesFrom = async (from, back) =>
      (await walk(app.api, url, { from, back })).items.map(({ msgId }) => msgId);
    expect(await messagesFrom(middle.iterator)).toEqual([oldest.id]);
    expect(await messagesFrom(middle.prevIterator, true)).toEqual([newest.id, newer.id]);
  });
});
