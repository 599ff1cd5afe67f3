import { vi } from "vitest";
import { parseJson } from "../../src/lib/json-text.js";

/** Stands in for the internet: a resolver, and the receivers that tests set up. Nothing is dialled. */
export const network = {
  fetches: 0,
  lookups: 0,
  resolverDown: false,
  zones: new Map(),
  hosts: new Map(),
};

const PUBLIC_ZONE = { A: ["93.184.216.34"] };

function resolve(url) {
  network.lookups++;
  if (network.resolverDown) throw new Error("resolver unreachable");
  const type = url.searchParams.get("type");
  const {
    status = 0,
    ttl = 300,
    ...zone
  } = network.zones.get(url.searchParams.get("name")) ?? PUBLIC_ZONE;
  if (zone.silent?.(type)) throw new DOMException("The operation timed out.", "TimeoutError");
  if (zone.answer) return zone.answer();
  const Answer = zone[type]?.flatMap((data) => [
    { type: 5, TTL: 300, data: "alias.example.com." },
    { type: type === "A" ? 1 : 28, TTL: ttl, data },
  ]);
  return Response.json({ Status: zone[`${type}Status`] ?? status, Answer });
}

export function mockNetwork() {
  Object.assign(network, { fetches: 0, lookups: 0, resolverDown: false });
  vi.spyOn(globalThis, "fetch").mockImplementation(async (input, init) => {
    network.fetches++;
    const url = new URL(input);
    if (url.hostname === "cloudflare-dns.com") return resolve(url);
    const host = network.hosts.get(url.hostname);
    if (!host) throw new Error(`No test set up ${url.hostname}`);
    // The real constructor checks the method, the headers and the options.
    const request = new Request(input, init);
    const received = {
      url: input,
      method: request.method,
      redirect: request.redirect,
      signal: init.signal,
      headers: Object.fromEntries(request.headers),
      body: init.body,
      id: parseJson(init.body)?.id,
      at: Date.now(),
    };
    host.requests.push(received);
    host.mostAtOnce = Math.max(host.mostAtOnce, ++host.open);
    try {
      const answer =
        typeof host.answer === "function" ? await host.answer(received, host) : host.answer;
      return typeof answer === "number" ? new Response(null, { status: answer }) : answer;
    } finally {
      host.open--;
    }
  });
}

/** `answer` is a status, or a function of the request that returns one or a Response. */
export function receiver(answer = 200) {
  const hostname = `shop-${network.hosts.size}.example.com`;
  const host = {
    hostname,
    url: `https://${hostname}/hooks`,
    answer,
    requests: [],
    open: 0,
    mostAtOnce: 0,
    ids: () => host.requests.map((request) => request.id),
  };
  network.hosts.set(hostname, host);
  return host;
}

/** Answers with each of `answers` in turn, and then with the last for good. */
export const inTurn =
  (...answers) =>
  (_, host) =>
    answers[Math.min(host.requests.length, answers.length) - 1];
