import { expect, test } from "vitest";
import { MASK } from "../../../src/contract/endpoints.js";
import { badFields, expectProblem, tenant } from "../../support/api.js";
import { AWS_KEY, awsEndpoint, awsService } from "../../support/aws.js";
import { rows } from "../../support/d1.js";
import { network, receiver } from "../../support/network.js";
import { oauthEndpoint, tokenServer } from "../../support/oauth.js";
import { deliver } from "../../support/scripts.js";

test("OAuth reads back with its secret masked, and the mask keeps the secret", async () => {
  const shop = await tenant();
  const { path, tokens, auth } = await oauthEndpoint(shop);
  expect(auth).toEqual({ ...tokens.auth, client_secret: MASK, client_auth: "basic" });
  await shop.patch(path, { auth: { ...auth, client_auth: "post", token_url: `${tokens.url}/v2` } });
  await deliver(shop);
  expect(tokens.requests[0].body).toContain(`client_secret=${tokens.auth.client_secret}`);
  expect(await shop.patch(path, { auth: null })).toMatchObject({ auth: null });
});

test.each([
  [{ auth: { token_url: undefined, client_id: " " } }, ["auth.token_url", "auth.client_id"]],
  [{ auth: { client_secret: MASK } }, ["auth.client_secret"]],
  [{ auth: { scopes: ["a", "b c"] } }, ["auth.scopes[1]"]],
  [{ auth: { client_auth: "jwt" } }, ["auth.client_auth"]],
  [{ auth: { region: "auto" } }, ["auth.region"]],
  [{ auth: { token_url: "http://id.example.com/token" } }, ["auth.token_url"]],
  [{ auth: { token_url: "https://169.254.169.254/token" } }, ["auth.token_url"]],
  [{ auth: { token_url: "https://id:secret@id.example.com/token" } }, ["auth.token_url"]],
  [{ auth: { token_url: "https://inside.example.com/token" } }, ["auth.token_url"]],
  [{ headers: { authorization: "Bearer mine" } }, ["headers.authorization"]],
  [{ url: "https://user:password@example.com/hooks" }, ["url"]],
])("%j is refused by field, on creating and on editing", async (settings, fields) => {
  const shop = await tenant();
  network.zones.set("inside.example.com", { A: ["10.0.0.7"] });
  const { path, url } = await shop.endpoint();
  const input = { url, ...settings, auth: { ...tokenServer().auth, ...settings.auth } };
  expect(badFields(await shop.call("POST", "/v1/endpoints", input))).toEqual(fields);
  expect(badFields(await shop.call("PATCH", path, input))).toEqual(fields);
});

test("OAuth is not added over a stored Authorization header", async () => {
  const shop = await tenant();
  const { path } = await shop.endpoint(200, { headers: { Authorization: "Bearer mine" } });
  const { auth } = tokenServer();
  expect(badFields(await shop.call("PATCH", path, { auth }))).toEqual(["headers.Authorization"]);
  expect(await shop.patch(path, { auth, headers: null })).toMatchObject({ headers: {} });
});

test("moving either URL to another origin needs the secret again", async () => {
  const shop = await tenant();
  const { path, auth, tokens } = await oauthEndpoint(shop);
  const { url } = receiver();
  for (const patch of [{ url }, { url, auth }, { auth: { ...auth, token_url: url } }]) {
    const response = await shop.call("PATCH", path, patch);
    expectProblem(response, 400, "invalid_request", "not used with another origin");
    expect(badFields(response)).toEqual(["auth.client_secret"]);
  }
  await shop.patch(path, { url, auth: tokens.auth });

  const queue = await awsEndpoint(shop, "sqs");
  const moved = { url: awsService("sqs").host.url };
  expect(badFields(await shop.call("PATCH", queue.path, moved))).toEqual([
    "auth.secret_access_key",
  ]);
  expect(await shop.patch(queue.path, { ...moved, auth: AWS_KEY })).toMatchObject(moved);
});

test("format 2's code can't take the credentials to another URL", async () => {
  const { id } = await oauthEndpoint(await tenant());
  const edit = rows("UPDATE endpoints SET url = 'https://example.com/' WHERE id = ?", id);
  await expect(edit).rejects.toThrow("needs a newer release");
});

test("the audit says that a secret or a token URL was replaced, and shows neither", async () => {
  const shop = await tenant();
  const { id, path, tokens, auth } = await oauthEndpoint(shop);
  await shop.patch(path, { auth: tokens.auth });
  await shop.patch(path, { auth: { ...auth, token_url: `${tokens.url}?key=query-marker` } });
  const { data } = await shop.get(`/v1/audit?target_id=${id}`);
  const shown = { ...auth, token_url: `https://${tokens.hostname}/${MASK}` };
  expect(data.map(({ changes }) => [changes.auth.new, changes.replaced_auth?.new])).toEqual([
    [shown, ["token_url"]],
    [shown, ["client_secret"]],
    [shown, undefined],
  ]);
});
