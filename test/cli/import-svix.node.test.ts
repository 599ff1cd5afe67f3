import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { Svix, Webhook } from "svix";
import { expect, onTestFinished, test } from "vitest";
import { listenOn } from "../../dist/cli/local/ports.js";
import { eventually, listener, recado, relay, service } from "../support/local.js";

const TOKEN = "testsk_source-token.eu";
const secretOf = (seed) => `whsec_${Buffer.from(seed.padEnd(24, ".")).toString("base64")}`;

/**
 * Stands in for Svix, with two items on a page. `intercept` may answer a request itself, and then
 * returns true. An event type may be JSON text.
 */
async function standIn({ types = [], apps = [] }, intercept = () => false) {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://svix");
    const send = (status, body) => response.writeHead(status).end(JSON.stringify(body));
    if (intercept(pathname, response, searchParams)) return;
    if (request.headers.authorization !== `Bearer ${TOKEN}`)
      return send(401, { code: "authentication_failed", detail: "Invalid token" });
    const page = (items) => {
      const from = Number(searchParams.get("iterator"));
      const data = items
        .slice(from, from + 2)
        .map((item) => (typeof item === "string" ? item : JSON.stringify(item)));
      const done = from + 2 >= items.length;
      response.end(`{"data":[${data}],"iterator":"${from + 2}","done":${done}}`);
    };
    const [, root, appId, below, endpointId, part] =
      /^\/api\/v1(\/.*)/.exec(pathname)?.[1].split("/") ?? [];
    if (request.method !== "GET" || !root) return response.writeHead(404).end();
    if (below === "retry-schedule")
      return send(200, { retrySchedule: types.find(({ name }) => name === appId)?.retrySchedule });
    if (root === "event-type") {
      const isWhole = ["include_archived", "with_content"].every((name) => searchParams.has(name));
      return page(isWhole ? types : []);
    }
    if (!appId) return page(apps.map(({ endpoints, ...app }) => app));
    const { endpoints = [], destinations = [] } = apps.find(({ id }) => id === appId);
    if (below === "destination") return page(destinations);
    if (!endpointId)
      return page(
        endpoints.map(({ key, headers, sensitive, transformation, oauth, ...rest }) => rest),
      );
    const endpoint = endpoints.find(({ id }) => id === endpointId);
    const { key = secretOf(endpointId), headers = {}, sensitive = [] } = endpoint;
    if (part === "secret") return send(200, { key });
    if (part === "headers") return send(200, { headers, sensitive });
    if (endpoint[part]) return send(endpoint[part].status ?? 200, endpoint[part]);
    response.writeHead(endpoint.uid ? 501 : 404).end();
  });
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await listenOn(server, 0)}`;
}

async function target() {
  const worker = await service();
  onTestFinished(worker.stop);
  const keyWith = async (...scopes) =>
    (await worker.admin.keys.create({ kind: "platform", environment: "live", scopes })).secret;
  const key = await keyWith("tenants:write", "webhooks:write", "events:write");
  const start = (from, args = [], env = {}) =>
    recado(["import", "svix", "--from", from, ...args], {
      env: { RECADO_URL: worker.url, RECADO_KEY: key, SVIX_AUTH_TOKEN: TOKEN, ...env },
    });
  const run = (from, args = [], env = {}) => start(from, ["--json", ...args], env).done;
  const text = async (path) =>
    (
      await fetch(`${worker.url}/api/v1${path}`, { headers: { authorization: `Bearer ${key}` } })
    ).text();
  const read = async (path) => JSON.parse(await text(path));
  const svix = new Svix(key, { serverUrl: worker.url });
  return { ...worker, keyWith, start, run, text, read, svix };
}

const tally = (created, existing = 0, not_imported = 0) => ({ created, existing, not_imported });
const summaryOf = (run) => run.facts().find((fact) => "dry_run" in fact);
const lossesOf = (run) =>
  run
    .facts()
    .filter(({ effect }) => effect)
    .map(({ id, effect }) => `${id} ${effect}`)
    .sort();

test("an import that is limited, cut off and killed goes on, and its secrets still verify", async () => {
  const [{ start, run, read, text, svix, admin }, receiver] = await Promise.all([
    target(),
    listener(),
  ]);
  const schema = '{"type":"object","properties":{"n":{"maximum":9007199254740993},"1":{}}}';
  const types = [
    `{"name":"order.paid","description":"Paid","schemas":{"3":${schema}}}`,
    { name: "order.old", description: "", archived: true },
    { name: "order.sent", description: "Sent", deprecated: true, schemas: null },
  ];
  const settings = {
    id: "ep_main",
    url: receiver.url,
    uid: "erp",
    description: "The ERP",
    metadata: { team: "ops" },
    filterTypes: ["order.paid", "order.old"],
    channels: ["store-7"],
    rateLimit: 50,
    disabled: false,
  };
  const labels = { id: "app_shop", name: "Shop", uid: "shop", metadata: { plan: "gold" } };
  const newer = { eventTypes: ["order.sent"], throttleRate: 9, disabled: true };
  const endpoints = [
    { ...settings, headers: { "X-Route": "blue" } },
    { id: "ep_newer", url: receiver.url, ...newer },
    { id: "ep_last", url: receiver.url, filterTypes: ["order.sent"] },
  ];
  const others = [1, 2, 3, 4].map((n) => ({ id: `app_${n}`, name: `App ${n}` }));
  const fired = [];
  const firstTime = (name) => !fired.includes(name) && fired.push(name);
  const from = await standIn(
    { types, apps: [{ ...labels, endpoints }, ...others] },
    (path, response, query) => {
      if (path.endsWith("/event-type") && query.has("iterator") && firstTime("limited"))
        return response.writeHead(429, { "retry-after": "1" }).end();
      if (path.endsWith("/ep_main/secret") && firstTime("cut off"))
        return response.writeHead(200).write('{"key":"wh', () => response.destroy()) || true;
      if (path.endsWith("/ep_last/secret") && firstTime("killed")) return first.stop("SIGKILL");
    },
  );

  const first = start(from);
  await first.done;
  expect(fired).toEqual(["limited", "cut off", "killed"]);
  expect(first.stderr).toContain("Waiting 1 s for Svix.");
  expect(first.stderr).toContain("3 event types, 0 applications");

  const second = await run(` ${from}/api/v1/ `, [], { SVIX_AUTH_TOKEN: "", SVIX_TOKEN: TOKEN });
  expect(second.code).toBe(0);
  expect(second.facts()).toMatchObject([{ event_types: tally(0, 3), endpoints: tally(2, 1) }]);
  expect((await read("/app")).data).toMatchObject([...others, labels]);
  expect((await read("/app/shop/endpoint")).data).toMatchObject([
    { id: "ep_newer", ...newer },
    settings,
    { id: "ep_last", disabled: false },
  ]);
  expect(await admin.forTenant("app_shop").endpoints.get("ep_main")).toMatchObject({
    max_in_flight: 6,
    batch: null,
  });
  expect(await text("/event-type/order.paid")).toContain(`"schemas":{"3":${schema}}`);
  expect(await read("/event-type/order.old")).toMatchObject({ archived: true });
  expect(await read("/event-type/order.sent")).toMatchObject({ deprecated: true });

  const payload = { order: 2207 };
  await svix.message.create("shop", { eventType: "order.paid", channels: ["store-7"], payload });
  await eventually(() => receiver.requests.length).toBe(1);
  const [{ body, headers }] = receiver.requests;
  const sent = Object.fromEntries(new Headers(headers));
  new Webhook(secretOf("ep_main")).verify(body, sent);
  expect(JSON.parse(body)).toEqual(payload);
  expect(sent["x-route"]).toBe("blue");
});

test("a dry run, a run and a rerun list the same losses", async () => {
  const { run, start, read } = await target();
  const url = "http://127.0.0.1:9/hook";
  const types = [
    { name: "versions", description: "", schemas: { 9: { title: "9" }, 10: { title: "10" } } },
    { name: "loops", description: "", schemas: { 1: { $ref: "#" } } },
    { name: "flags", description: "", featureFlags: ["beta"], groupName: "\u001b[2J\nGroup" },
    { name: "two..dots", description: "" },
  ];
  const endpoints = [
    { id: "ep_code", url, transformation: { enabled: true, code: "function handler( {" } },
    { id: "ep_off", url, rateLimit: 3, transformation: { enabled: false, code: "x" } },
    { id: "ep_hidden", url, sensitive: ["Authorization"] },
    { id: "ep_ed", url, key: `whpk_${Buffer.alloc(32).toString("base64")}` },
    { id: "ep_header", url, headers: { Host: "private-value", "X-Kept": "1" } },
    { id: "ep_plain", url: "http://hooks.invalid/private-value" },
    { id: "ep_none", url, filterTypes: ["two..dots"] },
  ];
  const metadata = { long: "x".repeat(501), short: "kept" };
  const app = { id: "app_a", name: "n".repeat(201), metadata, rateLimit: 7, endpoints };
  const from = await standIn({ types, apps: [app] });
  const losses = [
    ...Array(3).fill("app_a changed"),
    "ep_code disabled",
    "ep_ed disabled",
    "ep_header disabled",
    "ep_hidden disabled",
    "ep_none not_imported",
    "ep_off changed",
    "ep_plain not_imported",
    "flags changed",
    "flags changed",
    "loops changed",
    "two..dots not_imported",
    "versions changed",
  ];

  const dry = await run(from, ["--dry-run"]);
  expect((await read("/app")).data).toEqual([]);
  expect((await read("/event-type?include_archived=true")).data).toEqual([]);
  const [real, again] = [await run(from), await run(from)];
  for (const one of [dry, real, again]) expect([one.code, lossesOf(one)]).toEqual([1, losses]);
  expect(summaryOf(real)).toEqual({ ...summaryOf(dry), dry_run: false });
  expect(summaryOf(real).endpoints).toEqual(tally(5, 0, 2));
  expect(summaryOf(again).endpoints).toEqual(tally(0, 5, 2));

  expect(await read("/app/app_a")).toMatchObject({ name: "n".repeat(200) });
  expect((await read("/app/app_a")).metadata).toEqual({ short: "kept" });
  expect((await read("/event-type/versions")).schemas).toEqual({ 10: { title: "10" } });
  expect((await read("/event-type/loops")).schemas).toBeNull();
  expect((await read("/app/app_a/endpoint")).data).toMatchObject([
    { id: "ep_off", disabled: false, rateLimit: 3 },
    ...["hidden", "header", "ed", "code"].map((name) => ({
      id: `ep_${name}`,
      disabled: true,
      rateLimit: 7,
    })),
  ]);
  expect((await read("/app/app_a/endpoint/ep_header/headers")).headers).toEqual({ "X-Kept": "1" });
  expect((await read("/app/app_a/endpoint/ep_ed/secret")).key).toMatch(/^whpk_/);

  const { stdout, stderr } = await start(from).done;
  expect(stdout).toContain("Disabled: endpoint ep_code of app_a: its transformation is left out");
  expect(stdout).toContain("(\\u001b[2J\\nGroup)");
  for (const hidden of [TOKEN, "whsec_", "private-value"])
    expect(stdout + stderr).not.toContain(hidden);
});

test("an endpoint with OAuth or a certificate is disabled, and what else is left out is listed", async () => {
  const { run, read } = await target();
  const url = "http://127.0.0.1:9/hook";
  const endpoints = [
    { id: "ep_oauth", url, oauth: { clientId: "private-value" } },
    { id: "ep_mtls", url, mtls: { serverCaCert: "private-value" } },
    { id: "ep_unknown", url, oauth: { status: 403, code: "forbidden", detail: "No" } },
    { id: "ep_unpaid", url, oauth: { status: 402, code: "plan", detail: "No" } },
    { id: "ep_unset", url, oauth: { enabled: false }, mtls: { enabled: false, config: null } },
  ];
  const destinations = ["sqs", "s3", "poller"].map((type) => ({ id: `dest_${type}`, type }));
  const done = await run(
    await standIn({
      types: [
        { name: "urgent", description: "", retrySchedule: [1, 5] },
        { name: "usual", description: "" },
      ],
      apps: [{ id: "app_a", name: "A", endpoints, destinations }],
    }),
  );
  expect(lossesOf(done)).toEqual([
    ...Array(3).fill("app_a changed"),
    "ep_mtls disabled",
    "ep_oauth disabled",
    "ep_unknown disabled",
    "urgent changed",
  ]);
  expect(done.stdout).toContain("its destination dest_poller (poller) is left out");
  expect(done.stdout).not.toContain("private-value");
  const enabled = (await read("/app/app_a/endpoint")).data.filter(({ disabled }) => !disabled);
  expect(enabled).toMatchObject([{ id: "ep_unset" }, { id: "ep_unpaid" }]);
  expect(done.stdout).toContain("its own CA is left out. Give its tenant an egress");
});

const CLIENT = {
  grantType: "clientCredentials",
  authMethod: "clientSecretBasic",
  tokenUrl: "http://127.0.0.1:9/token",
  clientId: "shop",
  clientSecret: "private-value",
};

async function tokenServer() {
  const requests = [];
  const server = createServer(async (request, response) => {
    const form = Object.fromEntries(new URLSearchParams(await readText(request)));
    requests.push({ ...form, authorization: request.headers.authorization });
    response.end('{"access_token":"granted"}');
  });
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, tokenUrl: `http://127.0.0.1:${await listenOn(server, 0)}/token` };
}

test("client credentials are carried over if Svix shows the secret, and the receiver gets a token", async () => {
  const [{ run, svix, read }, receiver] = [await target(), await listener()];
  const { requests, tokenUrl } = await tokenServer();
  const { url } = receiver;
  const basic = { ...CLIENT, tokenUrl, scopes: ["read write"], extraParams: { audience: "erp" } };
  const config = { ...CLIENT, tokenUrl, authMethod: "clientSecretPost", scopes: null };
  const endpoints = [
    { id: "ep_basic", url, oauth: basic },
    { id: "ep_post", url, oauth: { enabled: true, config } },
    { id: "ep_off", url, oauth: basic, disabled: true },
  ];
  const from = await standIn({ apps: [{ id: "app_a", name: "A", endpoints }] });
  for (const args of [["--dry-run"], [], []]) {
    const done = await run(from, args);
    expect([done.code, lossesOf(done)]).toEqual([0, []]);
    expect(done.stdout + done.stderr).not.toContain("private-value");
  }
  expect((await read("/app/app_a/endpoint/ep_off")).disabled).toBe(true);

  await svix.message.create("app_a", { eventType: "a", payload: {} });
  await eventually(() => receiver.requests.map(({ headers }) => headers.authorization)).toEqual(
    Array(2).fill("Bearer granted"),
  );
  const grant_type = "client_credentials";
  const authorization = `Basic ${btoa("shop:private-value")}`;
  expect(requests).toEqual(
    expect.arrayContaining([
      { grant_type, scope: "read write", audience: "erp", authorization },
      { grant_type, client_id: "shop", client_secret: "private-value" },
    ]),
  );

  basic.clientId = "other";
  // An import that is cut off just before it enables an endpoint leaves it like this.
  await svix.endpoint.patch("app_a", "ep_post", { disabled: true });
  const again = await run(from);
  expect(lossesOf(again)).toEqual(["ep_basic differs", "ep_off differs", "ep_post differs"]);
  expect(again.stdout).toContain("is disabled in Recado only");
});

test("other OAuth settings disable their endpoint, and every run gives the same cause", async () => {
  const { run, read, admin } = await target();
  const url = "http://127.0.0.1:9/hook";
  const cases = {
    absent: [{ clientSecret: undefined }, "doesn't show the client secret"],
    masked: [{ clientSecret: "pr****ue" }, "doesn't show the client secret"],
    spaced: [{ clientSecret: "private-value " }, "client_secret is refused"],
    jwt: [{ authMethod: "clientSecretJwt" }, "lacks the method clientSecretJwt"],
    refresh: [{ grantType: "refreshToken" }, "lacks the grant refreshToken"],
    params: [{ extraParams: { audience: "a", resource: "private-value" } }, "send resource to"],
    headers: [{ extraHeaders: { "X-Key": "private-value" } }, "send X-Key to"],
    scope: [{ scopes: ["ação"] }, "scopes is refused"],
    plain: [{ tokenUrl: "http://auth.invalid/private-value" }, "token_url is refused"],
    user: [{ tokenUrl: "http://a:private-value@127.0.0.1:9" }, "token_url is refused"],
    off: [{ enabled: false, config: CLIENT }, "switched off"],
    header: [{}, "Authorization header", { headers: { authorization: "private-value" } }],
    login: [{}, "Authorization header", { url: "http://:private-value@127.0.0.1:9" }],
  };
  const endpoints = Object.entries(cases).map(([name, [oauth, , settings]]) => ({
    id: `ep_${name}`,
    url,
    oauth: { ...CLIENT, ...oauth },
    ...settings,
  }));
  const from = await standIn({ apps: [{ id: "app_a", name: "A", endpoints }] });
  const expected = Object.entries(cases).map(([name, [, cause]]) => ({
    id: `ep_${name}`,
    effect: "disabled",
    detail: expect.stringMatching(`${cause}.*, and enable it$`),
  }));
  for (const args of [["--dry-run"], [], []]) {
    const done = await run(from, args);
    expect(done.facts().slice(0, -1)).toMatchObject(expected);
    expect(done.stdout + done.stderr).not.toContain("private-value");
  }
  expect((await read("/app/app_a/endpoint")).data.filter(({ disabled }) => !disabled)).toEqual([]);

  const mended = admin.forTenant("app_a").endpoints;
  const auth = { type: "oauth2", token_url: CLIENT.tokenUrl, client_id: "a", client_secret: "b" };
  await mended.update("ep_absent", { auth });
  for (const id of ["ep_absent", "ep_masked"]) await mended.enable(id, { backlog: "send" });
  const losses = lossesOf(await run(from));
  expect(losses.filter((loss) => /absent|masked/.test(loss))).toEqual(["ep_masked differs"]);
});

test("an endpoint stays disabled if the Worker refuses its OAuth or its script", async () => {
  const { run, admin } = await target();
  const url = "http://127.0.0.1:9/hook";
  const endpoints = [
    { id: "ep_name", url, oauth: { ...CLIENT, tokenUrl: "https://auth.localhost/private-value" } },
    { id: "ep_script", url, oauth: CLIENT, transformation: { enabled: true, code: "(" } },
  ];
  const done = await run(await standIn({ apps: [{ id: "app_a", name: "A", endpoints }] }));
  expect(lossesOf(done)).toEqual(["ep_name disabled", "ep_script disabled"]);
  expect(done.stdout).toContain("auth.token_url");
  expect(done.stdout).not.toContain("private-value");
  const stored = (id) => admin.forTenant("app_a").endpoints.get(id);
  expect(await stored("ep_name")).toMatchObject({ status: "disabled", auth: null });
  expect(await stored("ep_script")).toMatchObject({ status: "disabled", auth: { type: "oauth2" } });
});

test("an import that is killed before it stores the OAuth leaves the endpoint disabled and listed", async () => {
  const { run, start, admin, url } = await target();
  const endpoints = [{ id: "ep_a", url: "http://127.0.0.1:9/hook", oauth: CLIENT }];
  const from = await standIn({ apps: [{ id: "app_a", name: "A", endpoints }] });
  const through = await relay(url, async ({ sent }) => {
    if (sent?.id === "ep_a") await first.stop("SIGKILL");
  });
  const first = start(from, ["--url", through]);
  await first.done;
  expect((await run(from)).stdout).toContain("a rerun doesn't add them");
  const stored = await admin.forTenant("app_a").endpoints.get("ep_a");
  expect(stored).toMatchObject({ status: "disabled", auth: null });
});

const script = (body) => `function handler(webhook) {\r\n${body};\r\nreturn webhook;\r\n}`;
const STAMP = script("webhook.payload.token = webhook.env.TOKEN");
const on = (code, variables) => ({ enabled: true, code, variables });

test("a transformation is carried over with its variables, in the request that makes its endpoint", async () => {
  const [{ run, read, svix, url: recadoUrl }, receiver] = [await target(), await listener()];
  const { url } = receiver;
  const variables = { TOKEN: "private-value" };
  const endpoints = [
    { id: "ep_on", url, transformation: on(STAMP, variables) },
    { id: "ep_off", url, transformation: { ...on(STAMP, variables), enabled: false } },
    { id: "ep_empty", url, transformation: on(null) },
    {
      id: "ep_field",
      url,
      transformation: on(script("webhook.payload.seen = webhook.payload.env")),
    },
  ];
  const from = await standIn({ apps: [{ id: "app_a", name: "A", endpoints }] });
  const asCreated = [];
  const through = await relay(recadoUrl, async ({ path, sent }) => {
    if (!path.endsWith("/endpoint") || sent?.id !== "ep_on" || asCreated.length > 0) return;
    asCreated.push(await read("/app/app_a/endpoint/ep_on/transformation"));
    return Response.json({}, { status: 502 });
  });
  for (const args of [["--dry-run"], ["--url", through], []]) {
    const done = await run(from, args);
    expect([done.code, lossesOf(done)]).toEqual([0, []]);
    expect(done.stdout + done.stderr).not.toContain("private-value");
  }
  expect(asCreated).toMatchObject([{ enabled: true, variables: { TOKEN: "********" } }]);
  expect((await read("/app/app_a/endpoint/ep_off/transformation")).code).toContain("env.TOKEN");

  await svix.message.create("app_a", { eventType: "a", payload: { env: 1 } });
  await eventually(() => receiver.requests.map(({ body }) => body).sort()).toEqual([
    '{"env":1,"seen":1}',
    '{"env":1,"token":"private-value"}',
    '{"env":1}',
    '{"env":1}',
  ]);
});

test("an endpoint whose transformation can't work as in Svix is disabled and listed, in every run", async () => {
  const { run, start, read, admin, svix } = await target();
  const url = "http://127.0.0.1:9/hook";
  const kept = {
    raw: on(script("webhook.rawPayload = 'a=1'")),
    params: on(script("webhook.payload = webhook.transformationsParams")),
    type: on(script("webhook.headers = { 'Content-Type': 'text/plain' }")),
    intl: on(script("webhook.payload = new Intl.NumberFormat().format(1)")),
    masked: on(STAMP, { TOKEN: "********" }),
    unshown: on(STAMP),
    name: on(STAMP, { "a b": "private-value" }),
  };
  const lost = {
    syntax: on(script("let = (")),
    async: on(`async ${script("")}`),
    nameless: on("function other() {}"),
    long: on(script(`// ${"x".repeat(60_000)}`)),
    unread: { status: 403, code: "forbidden", detail: "No" },
  };
  const endpoints = Object.entries({ ...kept, ...lost }).map(([name, transformation]) => ({
    id: `ep_${name}`,
    url,
    transformation,
  }));
  const forbidden = { id: "ep_forbidden", url, transformation: on(script("")) };
  const routing = on(script("webhook.url = webhook.payload.to"));
  const routed = { id: "ep_routed", url, headers: { "X-Key": "1" }, transformation: routing };
  const apps = [{ id: "app_b", name: "B" }];
  const from = await standIn({ apps });
  await run(from);
  await admin.tenants.put("app_b", { policy: { transformations: false } });
  apps[0].endpoints = [forbidden];
  apps.push({ id: "app_a", name: "A", endpoints: [...endpoints, routed] });

  const losses = [
    ...[...endpoints, forbidden].map(({ id }) => `${id} disabled`),
    "ep_routed changed",
  ];
  for (const args of [["--dry-run"], [], []]) {
    const done = await run(from, args);
    expect([done.code, lossesOf(done)]).toEqual([0, losses.sort()]);
    expect(done.stdout).not.toContain("private-value");
  }
  const stored = [await read("/app/app_a/endpoint"), await read("/app/app_b/endpoint")];
  const enabled = stored.flatMap(({ data }) => data).filter(({ disabled }) => !disabled);
  expect(enabled).toMatchObject([{ id: "ep_routed" }]);
  for (const name of Object.keys(kept))
    expect((await read(`/app/app_a/endpoint/ep_${name}/transformation`)).enabled).toBe(true);

  // If the sandbox gains one of these, the import should stop listing it.
  const globals =
    "Intl Buffer crypto atob btoa fetch require structuredClone URL URLSearchParams TextEncoder TextDecoder";
  const code = script(
    `webhook.payload = "${globals}".split(" ").filter((name) => name in globalThis)`,
  );
  const trial = { type: "a", data: {}, transformation: { code } };
  expect((await admin.forTenant("app_a").endpoints.preview("ep_raw", trial)).body).toBe("[]");

  await svix.endpoint.patch("app_a", "ep_syntax", { disabled: false });
  routing.enabled = false;
  // Only the Worker finds this fault, whose text is the script's own.
  const hostile = on(`${script("")}; throw new Error("\\u001b[2J\\nDone")`);
  apps[1].endpoints.push({ id: "ep_throws", url, transformation: hostile });
  const { stdout } = await start(from).done;
  expect(stdout).toContain("Left as it is: endpoint ep_syntax of app_a: it is enabled in Recado");
  expect(stdout).toContain("ep_routed of app_a: its transformation in Svix is not the one");
  expect(stdout).toMatch(/Disabled: endpoint ep_throws .*\\u001b\[2J\\nDone/);
  expect((await read("/app/app_a/endpoint/ep_throws")).disabled).toBe(true);
});

test("a rerun keeps what changed in Recado, and says what changed in Svix", async () => {
  const { run, read, svix } = await target();
  const url = "http://127.0.0.1:9/hook";
  const endpoints = ["moved", "rotated", "deleted", "edited"].map((name) => ({
    id: `ep_${name}`,
    url,
  }));
  endpoints.push({ id: "ep_basic", url: "http://user:password@127.0.0.1:9" });
  const apps = [{ id: "app_a", name: "A", endpoints }];
  const from = await standIn({ types: [{ name: "a", description: "A" }], apps });
  expect((await run(from)).code).toBe(0);

  await svix.eventType.delete("a");
  await svix.application.patch("app_a", { name: "Renamed" });
  await svix.endpoint.delete("app_a", "ep_deleted");
  await svix.endpoint.patch("app_a", "ep_edited", { disabled: true });
  const other = await svix.application.create({ name: "Made here", uid: "taken" });
  endpoints[0].url = `${url}/new`;
  endpoints[1].key = secretOf("new");
  apps.push({ id: "app_b", name: "B", uid: "taken", endpoints: [{ id: "ep_b", url }] });

  const again = await run(from);
  expect(lossesOf(again)).toEqual([
    "app_b not_imported",
    "ep_deleted differs",
    "ep_moved differs",
    "ep_rotated differs",
  ]);
  expect(await read("/event-type/a")).toMatchObject({ archived: true });
  expect(await read("/app/app_a")).toMatchObject({ name: "Renamed" });
  expect((await read(`/app/${other.id}/endpoint`)).data).toEqual([]);
  expect((await read("/app/app_a/endpoint")).data).toMatchObject([
    { id: "ep_rotated" },
    { id: "ep_moved", url },
    { id: "ep_edited", disabled: true },
    { id: "ep_basic" },
  ]);
  expect((await read("/app/app_a/endpoint/ep_rotated/secret")).key).toBe(secretOf("ep_rotated"));
});

test("the limit on endpoints is raised as far as it goes, for the enabled ones first", async () => {
  const { run, admin } = await target();
  const many = (name, length) => ({
    id: `app_${name}`,
    name,
    endpoints: Array.from({ length }, (_, n) => ({
      id: `ep_${name}${n}`,
      url: "http://127.0.0.1:9/hook",
      disabled: n === 0,
    })),
  });
  const done = await run(await standIn({ apps: [many("a", 22), many("b", 101)] }));
  expect(lossesOf(done)).toEqual(["ep_b0 not_imported"]);
  expect(summaryOf(done).endpoints).toEqual(tally(122, 0, 1));
  expect((await admin.tenants.get("app_a")).policy.max_endpoints).toBe(22);
  expect((await admin.tenants.get("app_b")).policy.max_endpoints).toBe(100);
});

test("a write whose answer is lost is not made twice", async () => {
  const { run, read, url } = await target();
  const lost = new Set();
  const through = await relay(url, ({ path, sent }) => {
    if (sent && !lost.has(path) && lost.add(path)) return Response.json({}, { status: 502 });
  });
  const endpoints = [{ id: "ep_a", uid: "a", url: "http://127.0.0.1:9/hook" }];
  const from = await standIn({
    types: [{ name: "a", description: "" }],
    apps: [{ id: "app_a", name: "A", endpoints }],
  });
  const done = await run(from, ["--url", through]);
  expect(lost.size).toBe(3);
  expect([done.code, lossesOf(done)]).toEqual([0, []]);
  expect((await read("/app/app_a/endpoint")).data).toHaveLength(1);
});

test("a wrong key, token or URL is named before anything is written", async () => {
  const { start, read, keyWith, secrets, tenant } = await target();
  const account = { types: [{ name: "a", description: "" }] };
  const from = await standIn(account);
  const elsewhere = await listener();
  const answering = (status, body, headers) =>
    standIn(account, (_, response) => response.writeHead(status, headers).end(body));
  const quoting = JSON.stringify({ code: "bad", detail: `Bearer ${TOKEN}` });
  const needs = "a platform key with the scopes tenants:write and webhooks:write";
  const cases = [
    [1, needs, from, { RECADO_KEY: secrets.ADMIN_TOKEN }],
    [1, needs, from, { RECADO_KEY: (await tenant()).key }],
    [1, needs, from, { RECADO_KEY: await keyWith("tenants:write", "webhooks:read") }],
    [1, needs, from, { RECADO_KEY: await keyWith("webhooks:write") }],
    [1, "Check --key", from, { RECADO_KEY: "unknown" }],
    [1, "Check SVIX_AUTH_TOKEN", from, { SVIX_AUTH_TOKEN: "wrong" }],
    [2, "Set SVIX_AUTH_TOKEN", from, { SVIX_AUTH_TOKEN: "", SVIX_TOKEN: "" }],
    [2, "characters that no token has", from, { SVIX_AUTH_TOKEN: `${TOKEN}\nx` }],
    [2, "--from must be a URL", "svix"],
    [1, "Check --from", `${from}/dashboard`],
    [1, "Check --from", await answering(200, "<html>")],
    [1, "redirect", await answering(307, "", { location: elsewhere.url })],
    [1, "Bearer [token]", await answering(400, quoting)],
    [1, "keeps answering 429", await answering(429, "", { "retry-after": "0" })],
  ];
  for (const [code, message, source, env] of cases) {
    const done = await start(source, [], env).done;
    expect(done).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(message) });
    expect(done.stderr).not.toContain(TOKEN);
  }
  expect(elsewhere.requests).toEqual([]);
  expect((await read("/event-type")).data).toEqual([]);
});
