import type { z } from "zod";
import { randomBytes, toHex } from "../lib/bytes.js";
import { Id } from "./common.js";

/*
 * Each kind of id has a type of its own, so that one can't be passed for another. Zod brands only
 * what it has parsed, so the client's types, which are the schemas' inputs, hold plain strings.
 */

export const TenantId = Id.brand<"TenantId">();
export type TenantId = z.infer<typeof TenantId>;

export const EndpointId = Id.brand<"EndpointId">();
export type EndpointId = z.infer<typeof EndpointId>;

export const EventId = Id.brand<"EventId">();
export type EventId = z.infer<typeof EventId>;

export const DeliveryId = Id.brand<"DeliveryId">();
export type DeliveryId = z.infer<typeof DeliveryId>;

export const KeyId = Id.brand<"KeyId">();
export type KeyId = z.infer<typeof KeyId>;

export const JobId = Id.brand<"JobId">();
export type JobId = z.infer<typeof JobId>;

interface IdByPrefix {
  job: JobId;
  evt: EventId;
  whk: EndpointId;
  key: KeyId;
  req: string;
}

/** How every id that was made at that time starts. */
export function idPrefixAt(prefix: string, time: number): string {
  return `${prefix}_${time.toString(16).padStart(12, "0")}`;
}

/** 32 hex digits after the prefix. The time comes first so that index inserts stay close together. */
export function newId<Prefix extends keyof IdByPrefix>(prefix: Prefix): IdByPrefix[Prefix] {
  return `${idPrefixAt(prefix, Date.now())}${toHex(randomBytes(10))}` as IdByPrefix[Prefix];
}

let made = 0;

/** An isolate's ids of this kind sort as they were made, though its clock moves only after I/O. */
export function newOrderedId(prefix: "aud"): string {
  const place = (made++ % 0x1000000).toString(16).padStart(6, "0");
  return `${idPrefixAt(prefix, Date.now())}${place}${toHex(randomBytes(7))}`;
}
