import { gzipSync } from "node:zlib";
import { AwsV4Signer } from "aws4fetch";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { bucketAt } from "../cli/kinds.js";
import { eventually } from "../support/local.js";
import { deliver, ON_LOOPBACK, recadoWith, receiver, relayServer, relayWorker } from "./setup.js";

/* Recado's bundle sends through the docs' Worker and server, to receivers on loopback. */

async function throughRelay() {
  const relay = await relayServer(ON_LOOPBACK);
  const tenant = await recadoWith([relayWorker("FIXED", relay.url)]);
  return { relay, tenant, shop: await tenant("FIXED") };
}

test("a webhook arrives signed, with the headers that it has without a relay", async () => {
  const { relay, tenant, shop } = await throughRelay();
  const { url, port, requests } = await receiver();
  const headers = { Authorization: "Basic c2hvcA==", "CF-Access-Client-Id": "shop" };
  const data = { text: "é".repeat(500_000) };
  const { delivery, secret } = await deliver(shop, { url: `${url}/hooks?a=1`, headers }, data);
  await deliver(await tenant(null), { url: `http://127.0.0.1:${port}`, headers });

  const [relayed, direct] = requests;
  expect(delivery.status).toBe("delivered");
  expect(relayed).toMatchObject({
    path: "/hooks?a=1",
    headers: { authorization: "Basic c2hvcA==" },
  });
  expect(new Webhook(secret).verify(String(relayed.body), relayed.headers).data).toEqual(data);
  // Miniflare adds cf-worker to a direct request, as Cloudflare does.
  const names = Object.keys(direct.headers).filter((name) => name !== "cf-worker");
  expect(Object.keys(relayed.headers).sort()).toEqual([...names, "connection"].sort());
  expect(relay.log).toHaveLength(1);
});

test("an AWS signature holds, and an OAuth token is fetched through the relay too", async () => {
  const { relay, shop } = await throughRelay();
  const bucket = await receiver();
  const settings = bucketAt(`${bucket.url}/bucket/a b+ç/`);
  expect((await deliver(shop, settings)).delivery.status).toBe("delivered");
  const [{ method, path, headers, body }] = bucket.requests;
  const signed = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1].split(";");
  const signer = new AwsV4Signer({
    method,
    url: `https://${headers.host}${path}`,
    headers: signed.map((name) => [name, headers[name]]),
    body,
    datetime: headers["x-amz-date"],
    accessKeyId: settings.auth.access_key_id,
    secretAccessKey: settings.auth.secret_access_key,
    region: settings.auth.region,
    service: "s3",
  });
  expect([method, headers.authorization]).toEqual(["PUT", await signer.authHeader()]);

  const issuer = await receiver((response) =>
    response.setHeader("content-encoding", "gzip").end(gzipSync('{"access_token":"granted"}')),
  );
  const { url, requests } = await receiver();
  const auth = { type: "oauth2", token_url: issuer.url, client_id: "a", client_secret: "secret" };
  await deliver(shop, { url, auth });
  expect(requests[0].headers.authorization).toBe("Bearer granted");
  expect(relay.log).toHaveLength(3);
});

test("a receiver's answer reaches Recado, and its redirect is not followed", async () => {
  const { tenant } = await throughRelay();
  // This profile heeds both Retry-After and webhook-delivery.
  const shop = await tenant("FIXED", "svix");
  const elsewhere = await receiver();
  const answered = async (answer) => deliver(shop, { url: (await receiver(answer)).url });
  const answering = (status, headers, body) =>
    answered((response) => response.writeHead(status, headers).end(body));

  expect((await answering(204)).attempt).toMatchObject({ status_code: 204, error: null });
  const neverEnding = await answered((response) => response.flushHeaders());
  expect(neverEnding.delivery.status).toBe("delivered");
  const moved = await answering(307, { location: elsewhere.url });
  expect([moved.attempt.error, elsewhere.requests]).toEqual(["redirect", []]);

  const headers = { "retry-after": "40000", "content-type": "text/plain; charset=latin1" };
  const { attempt, delivery } = await answering(429, headers, Buffer.from("não", "latin1"));
  expect(attempt).toMatchObject({ status_code: 429, response_body: "não" });
  const wait = Date.parse(delivery.next_attempt_at) - Date.parse(delivery.created_at);
  expect(wait).toBeGreaterThanOrEqual(40_000_000);
  const { endpoint } = await answering(500, { "webhook-delivery": "disable" });
  await eventually(endpoint).toMatchObject({ status: "disabled", disabled_reason: "asked" });
});

test("a relay that fails is a failed connection, and never the receiver's answer", async () => {
  const { url, requests } = await receiver();
  const relay = await relayServer(ON_LOOPBACK);
  const impostor = await receiver((response, request) =>
    response
      .writeHead(Number(request.url.slice(1)), { "webhook-delivery": "disable", location: "/200" })
      .end(),
  );
  const down = await receiver(({ socket }) => socket.destroy());
  const workers = [
    relayWorker("TOKEN", relay.url, "another-token"),
    relayWorker("UNSET", relay.url, ""),
    relayWorker("DOWN", `http://127.0.0.1:${down.port}`),
    ...[200, 307, 404, 410].map((status) =>
      relayWorker(`S${status}`, `http://127.0.0.1:${impostor.port}/${status}`),
    ),
  ];
  const tenant = await recadoWith(workers);
  for (const { name } of workers) {
    const { attempt, delivery, endpoint } = await deliver(await tenant(name, "svix"), { url });
    expect(attempt, name).toMatchObject({
      status_code: 521,
      error: "connection",
      response_body: expect.stringContaining("The platform's relay"),
    });
    expect([delivery.status, (await endpoint()).status]).toEqual(["pending", "enabled"]);
  }
  expect(requests).toEqual([]);
  expect(impostor.requests.map(({ path }) => path)).toEqual(["/200", "/307", "/404", "/410"]);
});
