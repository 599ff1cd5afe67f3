import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { admin, keyFor, tenant } from "../support/api.js";
import { cron, settle, skip } from "../support/clock.js";
import { failShard, seed } from "../support/d1.js";
import { finish, move, tenantIn, useShards } from "../support/shards.js";
import {
  asOperator,
  asOperatorIn,
  linkFor,
  linkTo,
  reading,
  rowsOf,
  shown,
  visitor,
} from "../support/visitor.js";

/* Whatever a reader looks for is found, under the name that they know it by. */

test("a search for an order shows every event, and why one went nowhere", async () => {
  const shop = await tenant({ name: "Padaria São João" });
  const taker = await shop.endpoint(200, { event_types: ["order.created"] });
  const others = {
    "takes only channels that this event doesn't name": await shop.endpoint(200, {
      channels: ["x"],
    }),
    "has a filter that this event's data doesn't meet": await shop.endpoint(200, {
      filter: { order: 1 },
    }),
  };
  await shop.publish({ type: "order.created", reference: "3300" });
  const paid = await shop.publish({ reference: "3300" });
  await settle();
  const [merchant, operator] = [await reading(shop.key), await asOperator()];
  for (const pages of [merchant, operator]) {
    const [untaken, delivered, ...rest] = await pages.rows("/deliveries?reference=%233300");
    expect(rest).toEqual([]);
    expect(delivered).toMatch(new RegExp(`^Delivered order.created3300.*${taker.host.hostname}`));
    expect(untaken).toMatch(/^order.paid3300/);
    expect(untaken).toContain(`${taker.host.hostname}/hooks doesn't take this event's type`);
    for (const [reason, { host }] of Object.entries(others))
      expect(untaken).toContain(`${host.hostname}/hooks ${reason}`);
    for (const row of [untaken, delivered])
      expect(row.includes("Padaria São João")).toBe(pages === operator);
  }
  expect(await merchant.rows("/deliveries?reference=3300&event_type=order.created")).toHaveLength(
    1,
  );

  const [{ id: missedBoth }] = Object.values(others);
  const ofOne = await merchant.rows(`/deliveries?reference=3300&endpoint_id=${missedBoth}`);
  expect(ofOne).toEqual(
    Array(2).fill(expect.stringMatching(/3300[^ ]* takes only channels[^.]*\.Jan/)),
  );

  skip(1000);
  await shop.patch(taker.path, { event_types: ["*"] });
  const later = await shop.endpoint();
  const page = await merchant.text(`/events/${paid.id}`);
  expect(page).toContain(`${taker.host.hostname}/hooks had other settings at the time`);
  expect(page).toContain(`${later.host.hostname}/hooks was added after this event`);
});

test("an event's or a delivery's id is found, and only in its own account", async () => {
  const [shop, stranger] = [await tenant(), await tenant()];
  const alone = await shop.publish();
  await shop.endpoint();
  await shop.endpoint();
  // Its reference is its id too, and it must be listed once.
  const event = await shop.publish({ id: "own-id", reference: "own-id" });
  const [{ id }] = await shop.deliveries();
  const counts = async (pages) => {
    const found = [];
    for (const text of [event.id, id, alone.id])
      found.push((await pages.rows(`/deliveries?reference=+${text}`)).length);
    return found;
  };
  expect(await counts(await reading(shop.key))).toEqual([2, 1, 1]);
  expect(await counts(await asOperator())).toEqual([2, 1, 1]);
  expect(await counts(await reading(stranger.key))).toEqual([0, 0, 0]);
});

test("a tenant is found by its words in any order, whatever their accents and apostrophes", async () => {
  const names = ["Mercearia São José", "Bob’s Burgers", "Ann's Tea", "Jose Filho"];
  for (const name of names) await tenant({ name });
  const found = async (q) =>
    (await admin.get(`/v1/tenants?${new URLSearchParams({ q })}`)).data.map(({ name }) => name);
  const searches = {
    "mercearia jose": 0,
    "JOSÉ  mercearia": 0,
    "Bob's": 1,
    bobs: 1,
    "Ann’s": 2,
    anns: 2,
    "filho josé": 3,
  };
  for (const [q, index] of Object.entries(searches))
    expect(await found(q), q).toEqual([names[index]]);
  expect(await found("'")).toEqual([]);
  expect(await (await asOperator()).rows("/tenants?q=mercearia+jose")).toHaveLength(1);
});

test("a finished job's page says what it was about, but keeps no reference", async () => {
  useShards(1);
  const shop = await tenantIn("DB", { name: "Loja Azul" });
  const { path } = await shop.endpoint();
  const operator = await asOperator();
  const pageOf = async (job) => operator.text(`/jobs/${(await finish(job)).id}`);
  const period = { since: "2099-03-01T00:00:00Z", until: "2099-03-02T00:00:00Z" };
  const between = "From Mar 1, 2099, 00:00:00 to Mar 2, 2099, 00:00:00";
  const named = `TenantsLoja Azul (${shop.id})`;

  const byType = await admin.post("/v1/admin/withdraw", {
    environment: "test",
    type: "order.*",
    ...period,
  });
  expect(await pageOf(byType)).toContain(
    `Every tenantEnvironmentTestEvent typeorder.*Period of events${between}`,
  );
  const byReference = await pageOf(
    await shop.post("/v1/events/withdraw", { reference: "cpf-123" }),
  );
  expect(byReference).toContain(`${named}EnvironmentLiveReferenceNot shown`);
  expect(byReference).not.toContain("cpf-123");
  const { job_id: id } = await shop.post(`${path}/recover`, period);
  expect(await pageOf({ id })).toMatch(/Loja Azul.*One endpoint.*Mar 1, 2099/);
  skip(1);
  expect(await pageOf(await move(shop, "SHARD_1"))).toContain(`${named}ShardsDB → SHARD_1`);
  expect((await operator.rows("/jobs"))[0]).toContain("MoveLoja Azul");
});

test("the audit names endpoints, keys, headers and people, in the reader's language", async () => {
  useShards(1);
  const shop = await tenant({ name: "Loja Verde", policy: { jitter: 0.2 } });
  const key = await keyFor({ tenant_id: shop.id, scopes: ["webhooks:write"], name: "ERP" });
  const endpoint = await shop.endpoint(200, {
    headers: { "X-Kept": "a", "X-Token": "b", "X-Old": "c" },
    uid: "u",
  });
  await key.patch(endpoint.path, {
    headers: { "X-Kept": "********", "X-Token": "new", "X-New": "d" },
  });
  await shop.patch(endpoint.path, { url: `${endpoint.url}?v=2` });
  await shop.post(`${endpoint.path}/disable`);
  await shop.post(`${endpoint.path}/enable`, { backlog: "skip" });
  await shop.post("/v1/events/withdraw", { reference: "x" });
  await admin.put("/v1/event-types/a.b", {
    description: "A",
    schema: { type: "object" },
    enforce: true,
  });
  await admin.delete("/v1/event-types/a.b");
  await admin.delete(`/v1/keys/${key.keyId}`);
  const operator = visitor({ "accept-language": "pt" });
  await operator.post("/dashboard/sign-in", { key: env.ADMIN_TOKEN, name: " Marta " });
  const page = `/dashboard/t/${shop.id}/live/endpoints/${endpoint.id}/delete`;
  await operator.get(page);
  await operator.post(page);

  const merchant = await reading(shop.key, undefined, { "accept-language": "pt" });
  for (const html of [
    await merchant.html("/activity"),
    (await operator.get("/dashboard/admin/audit")).text,
  ]) {
    const rows = rowsOf(html);
    const audit = rows
      .slice(0, rows.findIndex((row) => row.includes("Criou a conta")) + 1)
      .join("\n");
    expect(rows[0]).toMatch(
      new RegExp(`Marta.*Excluiu um endpoint.*${endpoint.host.hostname} \\(excluído\\)`),
    );
    expect(audit).toMatch(/Revogou uma chaveERP \(hk_live_sec_…\w{4}\)/);
    expect(audit).toMatch(/ERP.*X-New: adicionado.*X-Token: valor substituído.*X-Old: removido/);
    expect(audit).toContain(`URL: outro caminho em https://${endpoint.host.hostname}/…`);
    expect(audit).toContain("Entregas à espera: puladas");
    expect(audit).toMatch(/Variação: 0.2.*Loja Verde/);
    expect(audit).not.toMatch(/X-Kept: valor|\/hooks|\*{4}|(key|job)_|backlog|policy\./);
  }
  await cron();
  await operator.post("/dashboard/sign-out");
  expect((await operator.get("/dashboard")).text).toContain('value="Marta"');
});

test("a page that can't be read says which shard is down, to the operator alone", async () => {
  useShards(1);
  const shop = await tenantIn("SHARD_1");
  const [merchant, operator] = [await reading(shop.key), await asOperatorIn(shop)];
  const restore = failShard("SHARD_1");
  for (const path of ["", "/deliveries", "/activity"]) {
    expect(await operator.text(path)).toContain(
      "The database SHARD_1 doesn't answer. Nothing is lost.",
    );
    expect(await merchant.text(path)).toContain("The database doesn't answer. Nothing is lost.");
  }
  const { text } = await operator.browser.post(`${operator.home}/endpoints/new`);
  expect(shown(text)).toContain(
    "SHARD_1 doesn't answer. The change may or may not have been saved",
  );
  restore();
});

test("Previous goes back through every page, however deep the reader went", async () => {
  const shop = await tenant();
  await seed(shop, (await shop.endpoint()).id, 66 * 50, "delivered");
  const pages = await reading(shop.key);
  const walk = async (start, button) => {
    const firsts = [];
    let html;
    for (let path = start; path; path = linkTo(html, button, pages.home)) {
      expect(path.length).toBeLessThan(2500);
      html = await pages.html(path);
      firsts.push(/deliveries\/([\w-]+)"/.exec(html)[1]);
    }
    return { firsts, back: linkTo(html, "Previous", pages.home) };
  };
  const forwards = await walk("/deliveries", "Next");
  expect(new Set(forwards.firsts).size).toBe(66);
  expect((await walk(forwards.back, "Previous")).firsts).toEqual(
    forwards.firsts.toReversed().slice(1),
  );
});

test("a reader who came by a link is shown the way back after signing out", async () => {
  const browser = visitor();
  const return_url = "https://panel.example.com/settings?tab=webhooks&x=1";
  await browser.get(await linkFor(await tenant(), { return_url }));
  const { text } = await browser.get((await browser.post("/dashboard/sign-out")).location);
  expect(text).toMatch(
    /<a class="button primary" href="https:..panel.example.com.settings.tab=webhooks&amp;x=1"/,
  );
  expect(text).toContain("<details><summary>Sign in with a key instead");
});
