import { expect, onTestFinished, test } from "vitest";
import { MINUTE, SECOND } from "../../src/lib/time.js";
import { isPublicAddress } from "../../src/platform/security/ip.js";
import { expectProblem, tenant } from "../support/api.js";
import { advance, settle } from "../support/clock.js";
import { setEnv } from "../support/env.js";
import { network, receiver } from "../support/network.js";

const save = async (url, profile) =>
  (await tenant({ profile })).call("POST", "/v1/endpoints", { url });

test.each([
  "http://example.com/",
  "ftp://example.com/",
  "https://user:secret@intranet/",
  "https://[::ffff:7f00:1]/",
  "https://0x7f.1/",
  "https://2130706433/",
  "https://017700000001./",
  "https://８.８.８.８/",
  "https://169.254.169.254/",
  "https://localhost./",
  "https://localhost../",
  "https://LOCALHOST/",
  "https://intranet/",
  "https://intranet./",
  "https://a.localhost/",
  "https://printer.local./",
  "https://metadata.google.internal/",
  "https://router.home.arpa/",
  "http://127.0.0.1:8080/",
])("%s is refused with no look-up", async (url) => {
  expectProblem(await save(url), 422, "url_not_allowed", "url: must");
  expect(network.fetches).toBe(0);
});

test.each([
  "0.0.0.0",
  "10.1.2.3",
  "100.64.0.1",
  "100.127.255.255",
  "127.0.0.1",
  "169.254.169.254",
  "172.31.0.1",
  "192.0.0.8",
  "192.0.2.1",
  "192.88.99.1",
  "192.168.0.1",
  "198.19.0.1",
  "198.51.100.1",
  "203.0.113.1",
  "224.0.0.1",
  "255.255.255.255",
  "::",
  "::1",
  "::ffff:8.8.8.8",
  "64:ff9b::808:808",
  "fc00::1",
  "fe80::1",
  "ff02::1",
  "4000::1",
  "2001::1",
  "2001:1ff::1",
  "2001:db8::1",
  "2002::1",
  "3fff::1",
  "nonsense",
])("%s is not public", (address) => {
  expect(isPublicAddress(address)).toBe(false);
});

test.each([
  "8.8.8.8",
  "100.128.0.1",
  "172.32.0.1",
  "223.255.255.255",
  "2001:200::1",
  "2606:4700::1111",
])("%s is public", (address) => {
  expect(isPublicAddress(address)).toBe(true);
});

test.each([
  [{ A: ["93.184.216.34", "10.0.0.1"] }, "not public"],
  [{ A: ["93.184.216.34"], AAAA: ["fd00::1"] }, "not public"],
  [{ A: ["10.0.0.1"], AAAAStatus: 2 }, "not public"],
  [{ AAAA: ["fd00::1"], AStatus: 2 }, "not public"],
  [{ AAAAStatus: 2 }, "does not resolve"],
  [{ status: 2 }, "does not resolve"],
  [{ status: 3 }, "does not resolve"],
  [{}, "does not resolve"],
])("a name with the records %j is refused", async (zone, detail) => {
  const { hostname, url } = receiver();
  network.zones.set(hostname, zone);
  expectProblem(await save(url), 422, "url_not_allowed", detail);
});

test("a resolver that doesn't answer, or refuses, is a 503", async () => {
  const { hostname, url } = receiver();
  network.zones.set(hostname, { status: 5 });
  expectProblem(await save(url), 503, "resolver_unavailable");
  network.resolverDown = true;
  expectProblem(await save(receiver().url), 503, "resolver_unavailable");
});

test("loja takes port 443 only", async () => {
  expectProblem(await save("https://example.com:8443/", "loja"), 422, "url_not_allowed", "443");
  expect((await save("https://example.com:443/", "loja")).status).toBe(201);
  expect((await save("https://example.com:8443/", "qorvie")).status).toBe(201);
});

test("a pasted URL with spaces and accents works, and one that isn't a URL is a 400", async () => {
  expect((await save("  https://ação.example.com/notificação\r\n")).body.url).toBe(
    "https://ação.example.com/notificação",
  );
  expectProblem(await save("example.com/hooks"), 400, "invalid_request", "full URL");
  expectProblem(
    await save(`https://example.com/${"a".repeat(2029)}`),
    400,
    "invalid_request",
    "2048",
  );
});

test("ALLOW_LOOPBACK admits three hosts, and nothing else", async () => {
  setEnv({ ALLOW_LOOPBACK: "true" });
  for (const url of ["http://localhost:3000/", "http://127.0.0.1:9/", "https://[::1]:8443/"]) {
    expect((await save(url, "loja")).status).toBe(201);
  }
  for (const url of [
    "http://127.0.0.2/",
    "http://10.0.0.1/",
    "http://example.com/",
    "http://localhost:b@example.com/",
    "ftp://localhost/",
  ]) {
    expectProblem(await save(url), 422, "url_not_allowed");
  }
});

test.each([
  [{ A: ["10.0.0.1"] }, "blocked_address"],
  [{ status: 3 }, "dns"],
  [{ status: 2 }, "dns"],
  [{ silent: () => true }, "dns"],
  [{ silent: (type) => type === "A" }, "dns"],
])("a name that changes to %j after it was saved gets nothing", async (zone, error) => {
  const shop = await tenant();
  const { host } = await shop.endpoint();
  network.zones.set(host.hostname, zone);
  await advance(MINUTE);
  await shop.publish();
  await settle();
  expect(host.requests).toEqual([]);
  expect(await shop.deliveries()).toMatchObject([
    { status: "pending", attempts: [{ error, status_code: null }] },
  ]);
});

test("an answer is reused for its TTL", async () => {
  const shop = await tenant();
  const { hostname, url } = receiver();
  network.zones.set(hostname, { A: ["93.184.216.34"], ttl: 10 });
  const lookupsAfter = async (ms) => {
    await advance(ms);
    await shop.post("/v1/endpoints", { url });
    return network.lookups;
  };
  expect([
    await lookupsAfter(0),
    await lookupsAfter(9 * SECOND),
    await lookupsAfter(SECOND),
  ]).toEqual([2, 2, 4]);
});

/** The first delivery after the endpoint's name has changed to `zone`. */
async function deliveryWith(zone) {
  const shop = await tenant();
  const { host } = await shop.endpoint();
  network.zones.set(host.hostname, zone);
  await advance(MINUTE);
  await shop.publish();
  await settle();
  return (await shop.deliveries())[0];
}

test.each([
  ["AAAA gives SERVFAIL", { A: ["93.184.216.34"], AAAAStatus: 2 }],
  ["AAAA times out", { A: ["93.184.216.34"], silent: (type) => type === "AAAA" }],
  ["A gives SERVFAIL", { AAAA: ["2606:4700::1111"], AStatus: 2 }],
])("a name with a public address is sent to when %s", async (_, zone) => {
  expect(await deliveryWith(zone)).toMatchObject({ status: "delivered", attempt_count: 1 });
});

test("a resolver that misses one look-up and then answers costs no attempt", async () => {
  let queries = 0;
  const zone = { A: ["93.184.216.34"], silent: () => ++queries <= 2 };
  expect(await deliveryWith(zone)).toMatchObject({ status: "delivered", attempt_count: 1 });
  expect(queries).toBe(4);
});

test("a resolver that gives SERVFAIL for every name is Recado's fault", async () => {
  network.zones.set("example.com", { status: 2 });
  onTestFinished(() => network.zones.delete("example.com"));
  expect(await deliveryWith({ status: 2 })).toMatchObject({ status: "pending", attempts: [] });
});

test.each([
  ["a 429", () => new Response(null, { status: 429 })],
  ["a page that isn't DNS", () => new Response("<html>")],
  ["a limit of Cloudflare's", () => Promise.reject(new Error("Too many subrequests."))],
])("a look-up that ends in %s is Recado's fault, though other names resolve", async (_, answer) => {
  expect(await deliveryWith({ answer })).toMatchObject({ status: "pending", attempts: [] });
});
