import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Agent, createServer } from "node:https";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/local.js";
import { deliver, ON_LOOPBACK, recadoWith, receiver, relayServer, relayWorker } from "./setup.js";

function selfSigned(name) {
  const file = join(scratch(), "both.pem");
  const command = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=${name} -addext subjectAltName=DNS:${name}`;
  const cert = execFileSync("openssl", [...command.split(" "), "-keyout", file], { stdio: "pipe" });
  return { key: readFileSync(file, "utf8"), cert: String(cert) };
}

/** Starts a receiver that takes only the client certificate which is returned with it. */
async function demanding() {
  const [own, client] = [selfSigned("localhost"), selfSigned("shop")];
  const tls = { ...own, ca: client.cert, requestCert: true };
  const granting = (response) => response.end('{"access_token":"granted"}');
  const bank = await receiver(granting, (listener) => createServer(tls, listener));
  return { ...bank, client, ca: own.cert };
}

test("a binding presents its certificate to the token server and to the receiver", async () => {
  const { url, requests, client, ca } = await demanding();
  // Cloudflare's binding doesn't run locally. This one is also a fetcher that holds a certificate.
  const binding = (keypair) => ({
    network: { allow: ["local"], tlsOptions: { keypair, trustedCertificates: [ca] } },
  });
  const tenant = await recadoWith([], {
    EGRESS_BANK: binding({ privateKey: client.key, certificateChain: client.cert }),
    EGRESS_BARE: binding(),
  });
  const auth = { type: "oauth2", token_url: `${url}/token`, client_id: "a", client_secret: "bcd" };
  const { delivery } = await deliver(await tenant("BANK"), { url: `${url}/hook`, auth });
  expect(delivery.status).toBe("delivered");
  expect((await deliver(await tenant("BARE"), { url })).attempt.error).toBe("connection");
  expect(requests).toMatchObject([
    { path: "/token", client: "shop" },
    { path: "/hook", client: "shop" },
  ]);
});

test("the relay checks a receiver's certificate, and can present one of its own", async () => {
  const { url, requests, client, ca } = await demanding();
  const through = async (name, agent) =>
    relayWorker(name, (await relayServer({ ...ON_LOOPBACK, agent })).url);
  const tenant = await recadoWith([
    await through("USUAL", undefined),
    await through("BANK", new Agent({ ...client, ca })),
  ]);
  const attemptBy = async (egress) => (await deliver(await tenant(egress), { url })).attempt;
  expect(await attemptBy("USUAL")).toMatchObject({ status_code: 526, error: "connection" });
  expect(await attemptBy("BANK")).toMatchObject({ status_code: 200, error: null });
  expect(requests).toMatchObject([{ client: "shop" }]);
});
