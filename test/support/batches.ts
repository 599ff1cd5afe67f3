import { PROFILES } from "../../dist/profiles/index.js";

/* These bodies test whatever reads a batch: `recado/verify` and the sample receivers. */

export const BATCH_ID = `bat_${"0123456789abcdef".repeat(2)}`;

export const envelopeOf = (profile, id, data = "{}") =>
  PROFILES[profile].render({ id, type: "a.b", createdAt: "2027", environment: "live", data });

export const batchOf = (...items) => `{"events":[${items.join()}]}`;

/** This data misleads a reader that counts braces, or that parses numbers and writes them again. */
export const AWKWARD_DATA = String.raw`{ "events":[{"id":"inner"}], "t":"}\"]{ç👩\\", "n":9007199254740993123 }`;

export const signsId = (profile) => ["standard", "svix"].includes(profile);

/** Lists ids and bare bodies that a publisher could choose, each of which is one step from a batch. */
export function lookalikes(profile) {
  const item = envelopeOf(profile, "inner");
  // Where the id isn't signed, it can't say that a body is no batch.
  const otherIds = signsId(profile) ? ["evt_1", "bat_1", `${BATCH_ID}0`, `x${BATCH_ID}`] : [];
  return [
    ...otherIds.map((id) => [id, batchOf(item)]),
    [BATCH_ID, batchOf()],
    [BATCH_ID, batchOf('{"id":"inner"}')],
    [BATCH_ID, batchOf(item, "null")],
    [BATCH_ID, `{"events":[${item}],"page":[]}`],
    [BATCH_ID, `{"events":{"first":${item}}}`],
    [BATCH_ID, `[${item}]`],
  ];
}
