import { createPublicKey, generateKeyPairSync, verify } from "node:crypto";
import { expect, test } from "vitest";
import { admin, expectProblem, tenant } from "../support/api.js";
import { advance, settle } from "../support/clock.js";
import { everythingStored } from "../support/shards.js";
import { accepts } from "../support/verifiers.js";

function verifies(publicKey, { headers, body }) {
  const x = Buffer.from(publicKey.slice("whpk_".length), "base64").toString("base64url");
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
  const content = Buffer.from(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`);
  return headers["webhook-signature"]
    .split(" ")
    .some(
      (one) =>
        one.startsWith("v1a,") && verify(null, content, key, Buffer.from(one.slice(4), "base64")),
    );
}

async function nextRequest(shop, endpoint) {
  await shop.publish({ data: { name: "Conceição" } });
  await settle();
  return endpoint.host.requests.at(-1);
}

const versionsOf = (request) => request.headers["webhook-signature"].match(/\bv1a?(?=,)/g);

test("an ed25519 endpoint shows its public key on every read and no secret, and signs as v1a", async () => {
  const shop = await tenant();
  const erp = await shop.endpoint(200, { signing: "ed25519" });
  expect(erp).not.toHaveProperty("secret");
  expect(await shop.get(erp.path)).toMatchObject({
    signing: "ed25519",
    public_key: erp.public_key,
  });
  const request = await nextRequest(shop, erp);
  expect(versionsOf(request)).toEqual(["v1a"]);
  expect(verifies(erp.public_key, request)).toBe(true);
  expect(verifies(erp.public_key, { ...request, body: `${request.body} ` })).toBe(false);
});

test("rotation goes from HMAC to Ed25519, stays there unless told, and goes back", async () => {
  const shop = await tenant();
  const erp = await shop.endpoint();
  const rotate = (input) =>
    shop.post(`${erp.path}/rotate-secret`, { overlap_seconds: 60, ...input });
  const first = await rotate({ signing: "ed25519" });
  const second = await rotate();
  expect(Object.keys(second)).toEqual(["public_key"]);
  let request = await nextRequest(shop, erp);
  expect(versionsOf(request)).toEqual(["v1a", "v1a", "v1"]);
  expect([first, second].map((key) => verifies(key.public_key, request))).toEqual([true, true]);
  expect(await accepts("standard", erp.secret, request)).toBe(true);

  await advance(61_000);
  const { secret } = await rotate({ signing: "hmac" });
  request = await nextRequest(shop, erp);
  expect(versionsOf(request)).toEqual(["v1", "v1a"]);
  expect([first, second].map((key) => verifies(key.public_key, request))).toEqual([false, true]);
  expect(await accepts("standard", secret, request)).toBe(true);
  expect(await shop.get(erp.path)).toMatchObject({ signing: "hmac", public_key: null });
});

test("a whsk_ key is imported as a seed or with its public half, and is never shown or stored plain", async () => {
  const jwk = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  const [seed, half] = [jwk.d, jwk.x].map((part) => Buffer.from(part, "base64url"));
  const whsk = (...parts) => `whsk_${Buffer.concat(parts).toString("base64")}`;
  const shop = await tenant();
  for (const secret of [whsk(seed), whsk(seed, half)]) {
    const erp = await shop.endpoint(200, { secret });
    expect(erp.public_key).toBe(`whpk_${half.toString("base64")}`);
    expect(verifies(erp.public_key, await nextRequest(shop, erp))).toBe(true);
    expect(JSON.stringify(erp) + (await everythingStored())).not.toContain(secret.slice(5, 40));
  }
  for (const input of [
    { secret: whsk(seed, seed) },
    { secret: whsk(seed.subarray(1)) },
    { secret: whsk(seed), signing: "hmac" },
    { secret: "whsec_c2VjcmV0c2VjcmV0", signing: "ed25519" },
  ]) {
    const response = await shop.call("POST", "/v1/endpoints", {
      url: "https://a.example.com",
      ...input,
    });
    expectProblem(response, 400, "invalid_request", "secret: must be");
  }
});

test("a profile that signs with HMAC only refuses Ed25519, and can't be switched to", async () => {
  const loja = await tenant({ profile: "loja" });
  const input = { url: "https://a.example.com", signing: "ed25519" };
  expectProblem(
    await loja.call("POST", "/v1/endpoints", input),
    400,
    "invalid_request",
    "signing:",
  );
  const shop = await tenant();
  await shop.post("/v1/endpoints", input);
  expectProblem(
    await admin.call("PUT", `/v1/tenants/${shop.id}`, { profile: "loja" }),
    409,
    "conflict",
    "Ed25519",
  );
});
