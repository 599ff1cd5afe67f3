import { expect, test } from "vitest";
import { compatRoutes } from "../../src/api/compat/routes.js";
import { admin, client, expectProblem, keyFor, send, tenant } from "../support/api.js";
import { failQueries } from "../support/d1.js";
import { setEnv } from "../support/env.js";
import { network, receiver } from "../support/network.js";

const WEBHOOKS = "/v1/webhooks";
const url = "https://hooks.example.com/";

test("every Portuguese route asks for a key in Portuguese, and the others in English", async () => {
  for (const { method, path } of compatRoutes) {
    const answer = await send(path.replace("{id}", "x"), { method: method.toUpperCase() });
    expectProblem(answer, 401, "unauthorized", "Envie o cabeçalho Authorization");
  }
  const headers = { "accept-language": "pt-BR" };
  expectProblem(await send("/v1/endpoints", { headers }), 401, "unauthorized", "Send the header");
  expectProblem(await send("/v1/webhooks-old"), 404, "not_found", "No such route");
});

test("a refused credential is told why", async () => {
  const shop = await tenant();
  const publisher = await keyFor({ tenant_id: shop.id, scopes: ["events:write"] });
  for (const [api, headers, ...expected] of [
    [client("unknown"), {}, 401, "unauthorized", "A chave não existe ou foi revogada."],
    [publisher, {}, 403, "forbidden", "exige uma chave com o escopo webhooks:read."],
    [shop, { "recado-tenant": "other" }, 403, "forbidden", "pertence a outra conta"],
    [shop, { "recado-environment": "test" }, 403, "forbidden", "ao ambiente de produção"],
    [admin, {}, 400, "invalid_request", "Recado-Tenant: é obrigatório com esta credencial"],
  ]) {
    expectProblem(await api.call("GET", WEBHOOKS, undefined, headers), ...expected);
  }
});

test.each([
  ["GET", "/v1/webhooks/whk_0", "Este endpoint não existe."],
  ["POST", "/v1/webhooks/entregas/dlv_0/reenviar", "Esta entrega não existe."],
  ["GET", "/v1/webhooks/whk_0/nada", "Esta rota não existe."],
])("%s %s names what is missing", async (method, path, detail) => {
  expectProblem(await (await tenant()).call(method, path), 404, "not_found", detail);
});

test("each bad field has its own error, and the detail counts those that it leaves out", async () => {
  const shop = await tenant();
  const body = { eventos: [], descricao: 7, a: 1, b: 1, c: 1, d: 1 };
  const answer = await shop.call("POST", WEBHOOKS, body);
  expectProblem(answer, 400, "invalid_request", "url: é obrigatório; eventos: informe");
  expect(answer.body.detail).toMatch(/; e mais 2$/);
  expect(answer.body.errors.slice(1, 4)).toEqual([
    { field: "eventos", detail: 'informe pelo menos um tipo, ou "*"' },
    { field: "descricao", detail: "deve ser um texto" },
    { field: "a", detail: "campo desconhecido; remova-o ou confira a grafia" },
  ]);
});

test.each([
  ['{"url":', "invalid_json", "o texto termina antes do esperado"],
  ['{"url" 1}', "invalid_json", "erro de sintaxe na linha 1, coluna 8"],
  ["{}\n{}", "invalid_json", "erro de sintaxe na linha 2, coluna 1"],
  ["url=x", "invalid_json", "caractere inesperado 'u'"],
  ['{"url":1,"url":2}', "invalid_request", "url: aparece duas vezes"],
  ["[]", "invalid_request", "deve ser um objeto JSON"],
])("the body %j is explained", async (body, code, detail) => {
  expectProblem(await (await tenant()).call("POST", WEBHOOKS, body), 400, code, detail);
});

test.each([
  ["/v1/webhooks?limit=101", "invalid_request", "limit: deve ser no máximo 100"],
  ["/v1/webhooks?limit=x", "invalid_request", "limit: deve ser um número"],
  ["/v1/webhooks/entregas?status=x", "invalid_request", 'destes valores: "pendente"'],
  ["/v1/webhooks?starting_after=whk_0", "cursor_expired", "nenhum item tem este id"],
  ["/storefront/v1/events?created_after=2026-09-30T10:19:24", "invalid_request", "com fuso"],
])("the query of %s is explained", async (path, code, detail) => {
  expectProblem(await (await tenant()).call("GET", path), 400, code, detail);
});

test.each([
  ["http://hooks.example.com/", "deve começar com https://"],
  ["https://93.184.216.34/", "e não um endereço IP"],
  ["https://gone.example.com/", "o domínio gone.example.com não foi encontrado"],
  ["https://inner.example.com/", "inner.example.com aponta para um endereço que não é público"],
])("the address %s is refused with its reason", async (refused, detail) => {
  network.zones.set("gone.example.com", { status: 3 });
  network.zones.set("inner.example.com", { A: ["10.0.0.1"] });
  const answer = await (await tenant()).call("POST", WEBHOOKS, { url: refused });
  expectProblem(answer, 422, "url_not_allowed", detail);
});

test("a limit is named, with its number", async () => {
  const shop = await tenant({ policy: { max_endpoints: 1 } });
  const path = `${WEBHOOKS}/${(await shop.post(WEBHOOKS, { url: receiver().url })).id}`;
  expectProblem(await shop.call("POST", WEBHOOKS, { url }), 409, "limit_reached", "produção é 1.");
  for (let live = 1; live < 5; live++) await shop.post(`${path}/rotacionar`);
  expectProblem(await shop.call("POST", `${path}/rotacionar`), 409, "limit_reached", "5 segredos");
  const large = { url, descricao: "a".repeat(5 * 1024 * 1024) };
  expectProblem(await shop.call("POST", WEBHOOKS, large), 413, "payload_too_large", "passa de");
  setEnv({ RATE_LIMITER: { limit: async () => ({ success: false }) } });
  expectProblem(await shop.call("POST", `${path}/teste`), 429, "rate_limited", "limite de testes");
});

test("Recado's own faults are explained", async () => {
  const shop = await tenant();
  network.resolverDown = true;
  const unchecked = await shop.call("POST", WEBHOOKS, { url: receiver().url });
  expectProblem(unchecked, 503, "resolver_unavailable", "verificar o domínio da URL");

  const mend = failQueries(/endpoints/, "before");
  expectProblem(await shop.call("GET", WEBHOOKS), 503, "storage_unavailable", "O banco de dados");
  mend();

  setEnv({ SECRETS_KEY: "short", PLAN: "gold" });
  const answer = await shop.call("GET", WEBHOOKS);
  expectProblem(answer, 503, "not_configured", "SECRETS_KEY não foi definido");
  expect(answer.body.detail).toMatch(/put SECRETS_KEY"\. PLAN deve ser free ou paid\.$/);
});
