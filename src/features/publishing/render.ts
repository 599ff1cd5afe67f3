import type { EventInput } from "../../contract/events.js";
import type { EventId } from "../../contract/ids.js";
import { MAX_DATA_BYTES } from "../../contract/limits.js";
import { fieldProblem, say } from "../../contract/problem.js";
import { sha256Hex, utf8 } from "../../lib/bytes.js";
import type { Account } from "../../platform/runtime.js";
import { rulesOf } from "../../profiles/index.js";
import { hashOfKey } from "../idempotency/event-keys.js";
import type { NewEvent } from "./publishing.sql.js";
import { FINGERPRINT_LENGTH } from "./publishing.sql.js";

/** A draft is an event to publish. Its `data` is JSON text, exactly as it is to be sent. */
export interface Draft extends Omit<EventInput, "data"> {
  data: string;
  idempotency_key?: string | null;
  /** When a whole batch shares one idempotency key, the batch's size is part of what the key stands for. */
  batchSize?: number;
}

/** An origin marks an event as made by one call, however often that call has to try. */
export interface Origin {
  requestId: string;
  /** This id is used unless the draft has its own. */
  generatedId: EventId;
}

export async function fingerprintOf(terms: string, data: string): Promise<string> {
  return (await sha256Hex(terms + data)).slice(0, FINGERPRINT_LENGTH);
}

/** Writes a draft's body in its tenant's profile. */
export async function render(account: Account, draft: Draft, origin: Origin): Promise<NewEvent> {
  const { tenant, tenantId, environment } = account;
  const { type, data, reference = null, idempotency_key: idempotencyKey = null } = draft;
  const dataBytes = utf8(data).length;
  if (dataBytes > MAX_DATA_BYTES) {
    throw fieldProblem("payload_too_large", "data", say.dataTooLarge(MAX_DATA_BYTES));
  }
  const { profile, policy } = rulesOf(tenant);
  const channels = draft.channels?.length ? [...new Set(draft.channels)].sort() : null;
  const id =
    draft.id ?? (origin.generatedId.replace(/^evt/, profile.eventIdPrefix ?? "evt") as EventId);
  const ownTime = draft.created_at ? Date.parse(draft.created_at) : null;
  const createdAt = profile.formatTime(ownTime ?? Date.now());
  const body = profile.render({ id, type, createdAt, environment, data });
  // An event with its own id is the same event in a batch of any size.
  const batchSize = draft.id ? undefined : draft.batchSize;
  // An event without channels keeps the fingerprint that format 1 stored for it.
  const terms = JSON.stringify([type, ownTime, reference, batchSize, ...(channels ?? [])]);
  return {
    tenant,
    tenantId,
    environment,
    id,
    namedBy: draft.id ? origin.requestId : null,
    idempotencyKey,
    hashedKey: idempotencyKey ? await hashOfKey(account, idempotencyKey) : null,
    terms,
    fingerprint: draft.id || idempotencyKey ? await fingerprintOf(terms, data) : null,
    type,
    reference,
    createdAt,
    body,
    channels,
    isBare: policy.envelope === "none",
    // The envelope is ASCII, so its length is its size in bytes.
    size: dataBytes + body.length - data.length,
  };
}
