import { expect, test } from "vitest";
import { verify } from "../../dist/client/verify.js";
import { listener } from "../support/local.js";
import { bodiesOf, errorsOf, expectRefusalUntil, useEndpoints } from "./recado.js";
import { AWKWARD_DATA, numbered } from "./samples.js";
import { tokenServer } from "./token-server.js";

const newEndpoint = useEndpoints();

/** The endpoint's receiver asks the token server about every token, and answers 401 unless it is active. */
async function guardedEndpoint(auth, settings) {
  const tokens = await tokenServer();
  const [accepted, refused] = [[], []];
  const { url } = await listener(async (_, { headers, body }) => {
    const [, token = "none"] = /^Bearer (.+)$/.exec(headers.authorization) ?? [];
    const claims = await tokens.introspect(token);
    (claims.active ? accepted : refused).push({ token, claims, headers, body: String(body) });
    return claims.active ? 200 : 401;
  });
  const endpoint = await newEndpoint({ url, auth: { ...tokens.auth, ...auth }, ...settings });
  return { endpoint, tokens, accepted, refused };
}

test.each(["basic", "post"])(
  "with %s, a secret of special characters gets a token of the right scopes",
  async (client_auth) => {
    const { endpoint, tokens, accepted } = await guardedEndpoint({ client_auth });
    const deliveries = await endpoint.deliver(AWKWARD_DATA);

    expect(tokens.requests).toMatchObject([{ clientAuth: client_auth, status: 200 }]);
    expect(bodiesOf(accepted)).toEqual(bodiesOf(deliveries));
    const { client_id, scopes } = tokens.auth;
    for (const { claims, headers, body } of accepted) {
      expect(claims).toMatchObject({ client_id, scope: scopes.join(" ") });
      expect(await verify({ secret: endpoint.secret, headers, body })).toMatchObject({
        text: body,
      });
    }
  },
);

test.each([6, 24])("one token serves many events, with %i in flight", async (max_in_flight) => {
  const { endpoint, tokens, accepted } = await guardedEndpoint({}, { max_in_flight });
  await endpoint.deliver(numbered(50));
  await endpoint.deliver(numbered(10));

  expect(tokens.requests).toHaveLength(1);
  expect(accepted.map(({ token }) => token)).toEqual(Array(60).fill(tokens.requests[0].token));
});

test.each([1, 20])(
  "a revoked token costs one new token, and each of %i events one attempt",
  async (count) => {
    const { endpoint, tokens, accepted, refused } = await guardedEndpoint();
    await endpoint.deliver();
    const { token: revoked } = accepted.pop();
    await tokens.revoke(revoked);
    const deliveries = await endpoint.deliver(numbered(count));

    expect(new Set(refused.map(({ token }) => token))).toEqual(new Set([revoked]));
    expect(tokens.requests).toMatchObject([{ token: revoked }, { status: 200 }]);
    expect(errorsOf(deliveries)).toEqual(Array(count).fill([null]));
    expect(bodiesOf(accepted)).toEqual(bodiesOf(deliveries));
  },
);

test.each([
  ["a wrong secret", { client_secret: "wrong" }, "401: invalid_client"],
  [
    "a wrong secret in a form",
    { client_secret: "wrong", client_auth: "post" },
    "401: invalid_client",
  ],
  ["a scope that the client lacks", { scopes: ["admin"] }, "400: invalid_scope"],
])("%s is the error auth, and nothing is sent until it is mended", async (_, auth, answer) => {
  const { endpoint, tokens, accepted, refused } = await guardedEndpoint(auth);
  const error_detail = `the token server answered ${answer}`;
  await expectRefusalUntil(() => endpoint.update({ auth: tokens.auth }), {
    endpoint,
    arrived: () => [...accepted, ...refused],
    attempt: { status_code: null, error: "auth", error_detail, response_body: null },
  });
});
