import { once } from "node:events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isPublicAddress } from "../../dist/platform/security/ip.js";
import { checkedLookup, isPublic } from "../../docs/relay/addresses.mjs";
import { eventually, scratch, start } from "../support/local.js";
import { ask, ON_LOOPBACK, receiver, relayServer, TOKEN } from "./setup.js";

const resolvingTo =
  (...addresses) =>
  (_name, _options, callback) =>
    callback(
      null,
      addresses.map((address) => ({ address, family: address.includes(":") ? 6 : 4 })),
    );

test("the relay and Recado agree on which addresses are public", () => {
  // The ranges begin and end at these numbers, which random addresses would seldom meet.
  const octet = fc.constantFrom(
    ...[0, 1, 2, 3, 10, 15, 16, 17, 18, 19, 20, 31, 32, 51, 63, 64, 88, 99, 100, 113],
    ...[127, 128, 168, 169, 172, 192, 198, 203, 223, 224, 240, 254, 255],
  );
  const group = fc.constantFrom(
    ..."0 64 1ff 200 db8 fff 1000 1fff 2000 2001 2002 3fff 4000 fc00 fe80 ff9b".split(" "),
  );
  const address = fc.oneof(
    fc.tuple(octet, octet, octet).map((octets) => `${octets.join(".")}.1`),
    fc.tuple(group, group).map((groups) => `${groups.join(":")}::1`),
    fc.ipV4().map((text) => `::ffff:${text}`),
  );
  const agree = fc.property(address, (text) => isPublic(text) === isPublicAddress(text));
  fc.assert(agree, { numRuns: 50_000, seed: 1 });
  expect(["1.1.1.1", "2606:4700::1", "", "name"].map(isPublic)).toEqual([true, true, false, false]);
});

test("a lookup fails if any of a name's addresses is not public", async () => {
  // Only the function runs here, so none of these addresses is dialled.
  const look = (addresses, options = { all: true }) =>
    new Promise((resolve) =>
      checkedLookup(resolvingTo(...addresses), isPublic)("a.test", options, (error, found) =>
        resolve(error?.code ?? found),
      ),
    );
  for (const addresses of [
    [],
    ["169.254.169.254"],
    ["168.63.129.16"],
    ["1.1.1.1", "10.0.0.1"],
    ["fd00:ec2::254"],
  ])
    expect(await look(addresses)).toBe("ADDRESS_NOT_PUBLIC");
  expect(await look(["1.1.1.1"])).toEqual([{ address: "1.1.1.1", family: 4 }]);
  expect(await look(["1.1.1.1"], {})).toBe("1.1.1.1");
});

test("as shipped, the server never connects to loopback, however that is spelt or resolved", async () => {
  const { server, port } = await receiver();
  let connections = 0;
  server.on("connection", () => connections++);
  const env = { RELAY_TOKEN: TOKEN, PORT: "0" };
  const run = start(process.execPath, ["docs/relay/server.mjs"], { env });
  await eventually(run.facts).toHaveLength(1);
  const shipped = `http://127.0.0.1:${run.facts()[0].port}`;
  const rebound = await relayServer({ lookup: resolvingTo("127.0.0.1") });
  const answers = [await ask(rebound.url, `https://shop.test:${port}`)];
  for (const host of ["localhost", "127.0.0.1", "0x7f.1", "[::ffff:127.0.0.1]"])
    answers.push(await ask(shipped, `https://${host}:${port}/private-value`));
  const refused = { status: 523, body: expect.stringContaining("ADDRESS_NOT_PUBLIC") };
  expect(answers).toMatchObject(Array(5).fill(refused));
  expect(connections).toBe(0);
  await eventually(run.facts).toHaveLength(5);
  expect(run.stdout + run.stderr).not.toContain("private-value");
});

test("the server doesn't start with a short token", async () => {
  const env = { RELAY_TOKEN: "short", PORT: "0" };
  const run = await start(process.execPath, ["docs/relay/server.mjs"], { env }).done;
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining("32 characters") });
});

test("a wrong token, a URL that is not https and a large body send nothing", async () => {
  const [relay, { url, port, requests }] = [await relayServer(ON_LOOPBACK), await receiver()];
  const cases = [
    [401, url, { token: "" }],
    [401, url, { token: `${TOKEN}0` }],
    [400, `http://localhost:${port}`],
    [400, `https://user:password@localhost:${port}`],
    [400, "nowhere"],
    [400, url, { headers: null }],
    [413, url, { body: new Uint8Array(5 * 1024 * 1024) }],
  ];
  for (const [own, target, options] of cases)
    expect(await ask(relay.url, target, options)).toEqual({ own, status: null, body: "" });
  expect(requests).toEqual([]);
});

test("bytes pass unchanged, the headers of a hop are dropped, and the log has neither", async () => {
  const [relay, { url, port, requests }] = [await relayServer(ON_LOOPBACK), await receiver()];
  const own = { authorization: "Bearer private-value", "cf-access-client-id": "shop" };
  const ofHop = { host: "other.test", "CF-Worker": "zone", "transfer-encoding": "chunked" };
  const body = Buffer.from([10, 255, 0, 10]);
  await ask(relay.url, `${url}/a%2Fb//c?d=%20+`, { headers: { ...own, ...ofHop }, body });
  const host = `localhost:${port}`;
  const headers = { ...own, host, connection: "close", "content-length": "4" };
  expect(requests).toEqual([{ method: "POST", path: "/a%2Fb//c?d=%20+", headers, body }]);
  expect(relay.log).toEqual([{ host, status: 200 }]);
});

test("an answer is cut at 64 KiB, and keeps its status if its body breaks off", async () => {
  const relay = await relayServer(ON_LOOPBACK);
  const endless = await receiver((response) => response.write("x".repeat(200_000)));
  expect((await ask(relay.url, endless.url)).body).toHaveLength(64 * 1024);
  const broken = await receiver((response) => response.write("ok", () => response.destroy()));
  expect(await ask(relay.url, broken.url)).toMatchObject({ status: 200 });
});

test("each failure of the network gets the status that Recado reads as such", async () => {
  const statusOf = async (url, options, request) =>
    (await ask((await relayServer({ ...ON_LOOPBACK, ...options })).url, url, request)).status;
  const [closed, silent] = [await receiver(), await receiver(() => {})];
  const saying = async (text) => (await receiver(({ socket }) => socket.end(text))).url;
  const upgrade = "HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n";
  for (const text of ["", "nonsense", upgrade])
    expect(await statusOf(await saying(text))).toBe(520);
  expect(await statusOf(silent.url, {}, { headers: { "bad name": "1" } })).toBe(520);
  expect(await statusOf(silent.url, { timeoutMs: 1 })).toBe(524);
  // The default agent speaks TLS, and this receiver doesn't.
  expect(await statusOf(silent.url, { agent: undefined })).toBe(525);
  const unknown = Object.assign(new Error(), { code: "ENOTFOUND", syscall: "getaddrinfo" });
  const lookup = (_name, _options, callback) => callback(unknown);
  expect(await statusOf(silent.url, { lookup })).toBe(530);
  const relay = await relayServer(ON_LOOPBACK);
  await once(closed.server.close(), "close");
  expect((await ask(relay.url, closed.url)).status).toBe(521);
});

test("Wrangler bundles the relay's Worker from its configuration", async () => {
  const args = ["deploy", "--dry-run", "-c", "docs/relay/wrangler.toml", "--outdir", scratch()];
  const wrangler = "node_modules/wrangler/bin/wrangler.js";
  const run = await start(process.execPath, [wrangler, ...args]).done;
  expect(run).toMatchObject({ code: 0, stdout: expect.stringContaining("RELAY_URL") });
});
