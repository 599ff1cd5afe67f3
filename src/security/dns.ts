import { z } from "zod";
import { ExpiringMap } from "../lib/expiring-map.js";
import { Fault } from "../lib/fault.js";
import { SECOND } from "../lib/time.js";

const DEFAULT_RESOLVER = "https://cloudflare-dns.com/dns-query";
const MAX_TTL_SECONDS = 60;
const TIMEOUT = 5 * SECOND;
const RECORD_TYPES = { A: 1, AAAA: 28 };
const [NOERROR, SERVFAIL, NXDOMAIN] = [0, 2, 3];

/** The fetches that one look-up makes. */
export const LOOKUP_FETCHES = Object.keys(RECORD_TYPES).length;

const Reply = z.object({
  Status: z.literal([NOERROR, SERVFAIL, NXDOMAIN]),
  Answer: z.array(z.object({ type: z.number(), TTL: z.number(), data: z.string() })).nullish(),
});

export interface Resolver {
  url?: string;
  /** Called when a name is not in the cache, so that the caller can count fetches. */
  onLookup?(): void;
}

const answers = new ExpiringMap<string[]>(1000);

async function ask(resolver: string, name: string, type: string): Promise<z.infer<typeof Reply>> {
  try {
    const url = new URL(resolver);
    url.searchParams.set("name", name);
    url.searchParams.set("type", type);
    const response = await fetch(url.href, {
      headers: { accept: "application/dns-json" },
      signal: AbortSignal.timeout(TIMEOUT),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`the resolver answered ${response.status}`);
    return Reply.parse(JSON.parse(text));
  } catch (cause) {
    throw new Fault("resolver", cause);
  }
}

/** Every A and AAAA address of a name; none if it doesn't resolve. */
export async function resolve(resolver: Resolver, name: string): Promise<string[]> {
  const cached = answers.get(name);
  if (cached) return cached;

  resolver.onLookup?.();
  const askedAt = Date.now();
  const replies = await Promise.all(
    Object.keys(RECORD_TYPES).map((type) => ask(resolver.url || DEFAULT_RESOLVER, name, type)),
  );
  // Half an answer proves nothing: the other family might hold a private address.
  if (replies.some((reply) => reply.Status === SERVFAIL)) return [];

  const records = replies.flatMap((reply) => reply.Answer ?? []);
  const addresses = records
    .filter((record) => Object.values(RECORD_TYPES).includes(record.type))
    .map((record) => record.data);
  const ttl = Math.min(MAX_TTL_SECONDS, ...records.map((record) => record.TTL));
  if (addresses.length > 0) answers.set(name, addresses, askedAt + ttl * SECOND);
  return addresses;
}
