import { expect, test } from "vitest";
import { DAY, iso } from "../../src/lib/time.js";
import { expectProblem, noticesAbout, tenant } from "../support/api.js";
import { advance, settle, watched } from "../support/clock.js";
import { mailbox } from "../support/env.js";
import { inTurn, receiver } from "../support/network.js";
import { accepts, PROFILES } from "../support/verifiers.js";

test.each(PROFILES)("a merchant's life under %s", async (profile) => {
  const box = mailbox();
  const shop = await tenant({
    profile,
    contact_email: "loja@example.com",
    policy: { disable_after_seconds: 5 * 86_400 },
  });
  const server = { up: true, secret: "", handled: [] };
  const { path, secret } = await shop.endpoint(async (request) => {
    if (!server.up) return 503;
    if (!(await accepts(profile, server.secret, request))) return 401;
    server.handled.push(request.id);
    return 200;
  });
  server.secret = secret;
  const statusOf = async (id) => (await shop.deliveries(`event_id=${id}`))[0].status;

  const { event_id: testId } = await shop.post(`${path}/test`);
  await shop.publish({ id: "received" });
  await settle();

  server.up = false;
  await shop.publish({ id: "resent" });
  await advance(4 * DAY);
  expect(await statusOf("resent")).toBe("exhausted");
  server.up = true;
  await shop.post(`/v1/deliveries/${(await shop.deliveries("event_id=resent"))[0].id}/resend`);
  await settle();

  const rotated = await shop.post(`${path}/rotate-secret`);
  await shop.publish({ id: "old-secret" });
  await settle();
  server.secret = rotated.secret;
  await shop.post(`${path}/finish-rotation`);
  await shop.publish({ id: "new-secret" });
  await settle();

  server.up = false;
  const outage = iso(Date.now());
  await shop.publish({ id: "recovered" });
  await advance(6 * DAY);
  await shop.publish({ id: "backlog" });
  expect(await shop.get(path)).toMatchObject({ status: "disabled", disabled_reason: "failing" });
  expect(box.sent.at(-1).subject).toContain("were disabled");
  expect((await noticesAbout(shop)).at(-1).type).toBe("endpoint.disabled");

  server.up = true;
  await shop.post(`${path}/enable`);
  await settle();
  await shop.post(`${path}/recover`, { since: outage });
  await settle();
  const published = ["received", "resent", "old-secret", "new-secret"];
  expect(server.handled).toEqual([testId, ...published, "backlog", "recovered"]);
  expect((await shop.all("/storefront/v1/events")).map(({ id }) => id)).toEqual([
    ...published,
    "recovered",
    "backlog",
  ]);
  expect(await shop.deliveries("status=delivered")).toHaveLength(7);
});

test("a client written for Qorvie Pay's API works unchanged", async () => {
  const shop = await tenant({ profile: "qorvie" });
  const host = receiver(inTurn(500, 200));
  const fields = { url: host.url, eventos: ["cobranca.*"], descricao: "Produção" };
  const { segredo, ...webhook } = await shop.post("/v1/webhooks", fields);
  watched.add(webhook.id);
  const path = `/v1/webhooks/${webhook.id}`;
  expect(webhook).toEqual({ id: webhook.id, ...fields, ativo: true });
  expect(await shop.get("/v1/webhooks")).toEqual({ dados: [webhook], temMais: false });
  expect(await shop.get("/v1/webhooks/tipos?limit=1")).toEqual({
    dados: [{ tipo: "checkout.pago", descricao: "Um checkout foi pago." }],
    temMais: true,
  });

  const teste = await shop.post(`${path}/teste`);
  expect(teste.status).toBe("pendente");
  await settle();
  expect(await accepts("qorvie", segredo, host.requests[0])).toBe(true);
  expect(
    (await shop.get(`/v1/webhooks/entregas?status=falhou&endpointId=${webhook.id}`)).dados,
  ).toEqual([
    {
      id: teste.id,
      endpointId: webhook.id,
      eventoId: host.requests[0].id,
      tipo: "webhook.teste",
      status: "falhou",
      tentativas: 1,
      proximaTentativaEm: null,
      historico: [
        { numero: 1, em: iso(Date.now()), duracaoMs: 0, statusHttp: 500, erro: "http_status" },
      ],
    },
  ]);

  const novo = await shop.post(`${path}/rotacionar`, "");
  await shop.post(`/v1/webhooks/entregas/${teste.id}/reenviar`);
  await settle();
  expect(await accepts("qorvie", novo.segredo, host.requests[1])).toBe(true);
  expect((await shop.get("/v1/webhooks/entregas?status=entregue")).dados).toMatchObject([
    { tentativas: 2 },
  ]);

  expect(await shop.patch(path, { ativo: false, descricao: null })).toEqual({
    ...webhook,
    ativo: false,
    descricao: null,
  });
  expect((await shop.patch(path, { ativo: true })).ativo).toBe(true);
  expectProblem(
    await shop.call("PATCH", path, { eventos: ["a b"] }),
    400,
    "invalid_request",
    "eventos[0]",
  );
  await shop.delete(path);
  expectProblem(await shop.call("GET", path), 404, "not_found");
});
