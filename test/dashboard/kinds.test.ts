import { expect, test } from "vitest";
import { admin, tenant } from "../support/api.js";
import { settle, watched } from "../support/clock.js";
import { receiver } from "../support/network.js";
import { asOperator, errorsIn, fieldsIn, openForm, shown } from "../support/visitor.js";
import { merchant } from "./merchant.js";

const SLACK_URL = "https://hooks.slack.com/services/T0/B0/a-token-that-nobody-may-see";

test.each([
  ["slack", "Slack", "Activate Incoming Webhooks"],
  ["discord", "Discord", "Copy Webhook URL"],
  ["teams", "Microsoft Teams", "Send webhook alerts to a channel"],
])("%s is added with its steps, and with nothing about signing", async (kind, name, step) => {
  const { shop, browser, form, rows } = await merchant();
  const host = receiver();
  const send = await form(`/endpoints/new?kind=${kind}`);
  expect(shown(send.page.text)).toContain(step);
  expect(send.page.text).not.toMatch(/name="(batch|headers|secret|signing)"/);
  const page = await browser.get((await send({ url: `${host.url}/secret-part` })).location);
  expect(shown(page.text)).toContain(`Sends to${name}URLhttps://${host.hostname}/…`);
  expect(page.text).not.toMatch(/secret-part|Signing secret|whsec_/);
  expect((await rows(""))[0]).toContain(name);

  const [endpoint] = (await shop.get("/v1/endpoints")).data;
  expect(endpoint.kind).toBe(kind);
  watched.add(endpoint.id);
  await shop.publish();
  await settle();
  expect(host.requests[0].url).toContain("/secret-part");
});

test("a plain endpoint at a chat's URL is warned of, and choosing that kind keeps the typing", async () => {
  const { shop, browser, home, form } = await merchant();
  const warned = await (await form("/endpoints/new"))({ url: SLACK_URL, description: "#orders" });
  expect(shown(warned.text)).toContain("choose Slack at the top");
  const path = `${home}/endpoints/new?kind=slack`;
  const redrawn = await browser.post(path, { ...fieldsIn(warned.text), redraw: "1" });
  expect(fieldsIn(redrawn.text)).toMatchObject({ url: SLACK_URL, description: "#orders" });
  expect(redrawn.text).not.toContain('name="consent"');
  expect((await shop.get("/v1/endpoints")).data).toEqual([]);
  await browser.post(path, fieldsIn(redrawn.text));
  expect((await shop.get("/v1/endpoints")).data).toMatchObject([{ kind: "slack" }]);
});

test("a chat URL that is cut short, or another service's, is refused with the other errors", async () => {
  const send = await (await merchant()).form("/endpoints/new?kind=discord");
  expect(errorsIn(await send({ url: "https://discord.com", rate_limit: "x" }))).toEqual({
    url: expect.stringContaining("whole URL"),
    rate_limit: expect.any(String),
  });
  expect(errorsIn(await send({ url: SLACK_URL })).url).toContain("another service");
});

test("chat endpoints on one origin raise no warning, and are told apart", async () => {
  const { shop, form, html } = await merchant();
  for (const description of ["#orders", "#refunds"]) {
    const send = await form("/endpoints/new?kind=slack");
    expect((await send({ url: SLACK_URL + description.slice(1), description })).status).toBe(303);
  }
  await shop.post("/v1/endpoints", { kind: "slack", url: SLACK_URL });
  const list = await html("");
  expect(list).toContain(">Slack (#orders)<");
  expect(list).toContain(">Slack (#refunds)<");
  expect(list).toMatch(/>Slack \(…\w{6}\)</);
});

test("editing a chat endpoint keeps its URL, template and script, until a URL is typed", async () => {
  const { shop, form, text } = await merchant();
  const code = "function handler(webhook) { return webhook }\n";
  const { id, path, host } = await shop.endpoint(200, {
    kind: "slack",
    options: { template: "Paid" },
    transformation: { code, variables: { TOKEN: "abcdef" } },
  });
  const before = await shop.get(path);
  const send = await form(`/endpoints/${id}/edit`);
  expect(send.page.text).toContain(`https://${host.hostname},`);
  expect(send.page.text).not.toContain(host.url);
  const publish = async () => {
    await shop.publish();
    await settle();
  };
  await send({ description: "#orders", rate_limit: "1000" });
  expect(await shop.get(path)).toEqual({ ...before, description: "#orders", rate_limit: 1000 });
  await publish();
  const moved = { url: `${host.url}/newer` };
  expect((await send(moved)).text).toContain("not sent to another origin or chat");
  const { render_version } = await shop.patch(path, { transformation: { code, variables: {} } });
  await send(moved);
  await shop.post(`${path}/test`);
  await settle();
  expect(host.requests.map(({ url }) => url)).toEqual([host.url, `${host.url}/newer`]);
  expect((await shop.get(path)).render_version).toBe(render_version);
  expect(await text("/activity")).toContain(`URL: another path on https://${host.hostname}/…`);
});

test("a chat webhook that is gone is explained without a server or a 410", async () => {
  const { shop, text } = await merchant();
  await shop.endpoint(404, { kind: "discord" });
  await shop.publish();
  await settle();
  const [{ id }] = await shop.deliveries();
  const page = await text(`/deliveries/${id}`);
  expect(page).toContain("because Discord no longer accepts its URL");
  expect(page).toContain("Discord no longer has this webhook");
  expect(page + (await text(""))).not.toMatch(/410 Gone|server/);
  expect(await text("/activity")).toContain("answered that its URL is gone");
});

test.each([
  [
    "en",
    "Sends to: Slack",
    "Message template: One → Two",
    "Script: added",
    "Variable A: added",
    "Script: code changed, turned off",
    "Variable A: value replaced",
    "Variable B: removed",
    "Script: removed",
  ],
  [
    "pt-BR",
    "Envia para: Slack",
    "Modelo da mensagem: One → Two",
    "Script: adicionado",
    "Script: código alterado, desativado",
    "Variável B: removida",
    "Script: removido",
  ],
])("in %s, the audit says what changed, and shows no code", async (language, ...expected) => {
  const { shop, text } = await merchant({ "accept-language": language });
  const { path } = await shop.endpoint(200, { kind: "slack", options: { template: "One" } });
  const code = "function handler(webhook) { return webhook }";
  for (const change of [
    { options: { template: "Two" } },
    { transformation: { code, variables: { A: "1", B: "2" } } },
    { transformation: { code: `${code};`, variables: { A: "3" }, enabled: false } },
    { transformation: null },
  ])
    await shop.patch(path, change);
  const page = await text("/activity");
  for (const words of expected) expect(page).toContain(words);
  expect(page).not.toMatch(/handler|\*\*\*|transformation|options|kind/);
});

test("the operator forbids scripts by a choice, after a warning, and goes back to the default", async () => {
  const shop = await tenant();
  await shop.endpoint();
  const { browser, home, text } = await asOperator();
  const path = `/tenants/${shop.id}`;
  const send = await openForm(browser, `${home}${path}/policy`);
  expect(send.page.text).toContain('<option value="false">Not allowed</option>');
  const warned = await send({ transformations: "false" });
  expect(shown(warned.text)).toContain("will fail every attempt");
  const [, consent] = /name="consent" value="(\w+)"/.exec(warned.text);
  await send({ transformations: "false", consent }, warned);
  expect((await admin.get(`/v1${path}`)).policy.transformations).toBe(false);
  expect(await text(path)).toContain("Transformations (scripts)Not allowed");
  expect(await text(`/audit?target_id=${shop.id}`)).toMatch(/\(scripts\):.*Not allowed/);
  await (await openForm(browser, `${home}${path}/policy`))({ transformations: "" });
  expect(await text(path)).not.toContain("Transformations");
});
