import { expect, test } from "vitest";
import { AWS, AWS_KEY, AWS_KINDS, awsEndpoint } from "../support/aws.js";
import { settle } from "../support/clock.js";
import { oauthEndpoint } from "../support/oauth.js";
import { shown } from "../support/visitor.js";
import { merchant, PORTUGUESE } from "./merchant.js";

const SCRIPT = "function handler(webhook) { webhook.payload = { only: 1 }; return webhook }";

/** Publishes an event, and gives the HTML of its delivery's page. */
async function deliveryPage({ shop, html }) {
  await shop.publish();
  await settle();
  const [{ id }] = await shop.deliveries();
  return html(`/deliveries/${id}`);
}

test.each([
  ["sqs", 400, "QueueDoesNotExist", "It does not exist.", "SQS has no such queue"],
  ["sqs", 403, "AccessDenied", "<b>No</b> policy allows it", "SQS denied access"],
  [
    "sqs",
    403,
    "SignatureDoesNotMatch",
    "Credential should be scoped to a valid region.",
    "The region is wrong",
  ],
  ["sqs", 403, "SignatureDoesNotMatch", "Check your key.", "The secret doesn't match"],
  ["sqs", 400, "KmsAccessDenied", "No.", "The KMS key"],
  [
    "eventbridge",
    400,
    "UnrecognizedClientException",
    "Invalid token.",
    "The access key is unknown",
  ],
  ["eventbridge", 400, "AccessDeniedException", "No.", "Check the bus's name"],
  ["eventbridge", 400, "ThrottlingException", "Rate exceeded", "too many requests"],
  ["s3", 404, "NoSuchBucket", "It does not exist.", "The store has no such bucket"],
  ["s3", 301, "PermanentRedirect", "Use another endpoint.", "The region is wrong"],
  ["s3", 500, "InternalError", "Try again.", "The store answered with an error"],
])(
  "%s's %i %s is shown in its own words, with advice",
  async (kind, status, code, message, advice) => {
    const pages = await merchant();
    const { host } = await awsEndpoint(pages.shop, kind);
    host.answer = () => AWS[kind].error(status, code, message);
    const page = shown(await deliveryPage(pages));
    expect(page).toContain(`${code}: ${message}`);
    expect(page).toContain(advice);
    expect(page).not.toMatch(/server|signing secret/i);
    expect((await pages.rows("/deliveries"))[0]).toContain(code);
  },
);

test.each(AWS_KINDS)("in Portuguese, a failure of %s is not put on a server", async (kind) => {
  const pages = await merchant(PORTUGUESE);
  const { host } = await awsEndpoint(pages.shop, kind);
  host.answer = () => AWS[kind].error(403, "AccessDenied", "No.");
  const page = await deliveryPage(pages);
  expect(page).toContain("negou o acesso");
  expect(page).not.toContain("servidor");
});

test("an event that is refused within a 200 doesn't look like a success", async () => {
  const pages = await merchant();
  const { host } = await awsEndpoint(pages.shop, "eventbridge");
  host.refuse = () => ["InternalFailure", "Try later."];
  const page = await deliveryPage(pages);
  expect(page).toContain('<span class="badge bad">Rejected</span>');
  expect(page).toContain("InternalFailure: Try later.");
  expect(page + (await pages.text("/deliveries"))).not.toContain("HTTP 200");
});

test("an event that is too large is said to have sent no request, and its script isn't blamed", async () => {
  const pages = await merchant();
  const code = SCRIPT.replace("only: 1", "only: 2");
  await awsEndpoint(pages.shop, "eventbridge", { transformation: { code } });
  await pages.shop.post("/v1/events", { type: `order.${"a".repeat(125)}`, data: {} });
  await settle();
  const [{ id }] = await pages.shop.deliveries();
  const page = await pages.text(`/deliveries/${id}`);
  expect(page).toContain("too large for EventBridge");
  expect(page).toContain("This delivery sent no request.");
  expect(page).not.toContain("script fails");
});

test.each([
  ["sqs", "Message body"],
  ["eventbridge", "The event's detail"],
  ["s3", "Its line in the object"],
])("a batch to %s is not described as a list of events", async (kind, title) => {
  const { shop, text } = await merchant();
  await awsEndpoint(shop, kind, { batch: { max_events: 2, max_wait_seconds: 5 } });
  await shop.publish();
  await shop.publish();
  await settle();
  const [{ id, event_id }] = await shop.deliveries();
  const page = await text(`/deliveries/${id}`);
  expect(page).toContain("batch of 2 events");
  expect(page).toContain(title);
  expect(page + (await text(`/events/${event_id}`))).not.toMatch(/\{"events"|not kept|server/);
});

test("a script's result is shown as the queue's message, and not as the call around it", async () => {
  const pages = await merchant();
  const { id } = await awsEndpoint(pages.shop, "sqs", { transformation: { code: SCRIPT } });
  const page = shown(await deliveryPage(pages));
  expect(page).toContain('{"only":1}');
  expect(page).not.toContain("MessageBody");
  const send = await pages.form(`/endpoints/${id}/script`);
  const [, sample] = /<option value="([^"]+)"/.exec(send.page.text);
  const { text } = await send({ try: "1", sample });
  expect(JSON.parse(shown(/<pre id="previewed-item".*?<\/pre>/s.exec(text)[0]))).toEqual({
    only: 1,
  });
  expect(shown(text)).toMatch(/The request that carries it.*MessageBody/s);
});

test("a 401 under OAuth is about the token, and a token that is refused gives its code", async () => {
  const [first, second] = [await merchant(), await merchant()];
  (await oauthEndpoint(first.shop)).host.answer = () => 401;
  const refused = await deliveryPage(first);
  expect(refused).toContain("which had an OAuth token");
  expect(refused).not.toContain("signing secret");
  const { tokens } = await oauthEndpoint(second.shop);
  tokens.answer = () => Response.json({ error: "invalid_client" }, { status: 401 });
  expect(await deliveryPage(second)).toMatch(/gave no token.*No token.*401: invalid_client/s);
});

test.each([
  [
    undefined,
    "Event bus: orders → refunds",
    "Region: sa-east-1 → auto",
    "Secret access key: value replaced",
    "Token URL: value replaced",
    "OAuth 2.0: removed",
  ],
  [
    PORTUGUESE,
    "Barramento de eventos: orders → refunds",
    "Chave de acesso secreta: valor",
    "OAuth 2.0: removido",
  ],
])(
  "with %o, the audit names each change of credentials and options",
  async (headers, ...expected) => {
    const { shop, text } = await merchant(headers);
    const bus = await awsEndpoint(shop, "eventbridge");
    await shop.patch(bus.path, {
      options: { ...AWS.eventbridge.options, event_bus: "refunds" },
      auth: { ...AWS_KEY, region: "auto", secret_access_key: "another" },
    });
    const { path, tokens } = await oauthEndpoint(shop);
    await shop.patch(path, { auth: { ...tokens.auth, token_url: `${tokens.url}/2` } });
    await shop.patch(path, { auth: null });
    const page = await text("/activity");
    for (const words of expected) expect(page).toContain(words);
    expect(page).not.toMatch(/\*\*\*|_auth|options|[{}]/);
  },
);
