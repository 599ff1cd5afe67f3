import { PROFILES } from "../../dist/profiles/index.js";

/* These bodies test whatever reads a batch: `recado/verify` and the sample receivers. */

export const BATCH_ID = `bat_${"0123456789abcdef".repeat(2)}`;

export const envelopeOf = (profile, id, data = "{}") =>
  PROFILES[profile].render({ id, type: "a.b", createdAt: "2027", environment: "live", data });

export const batchOf = (...items) => `{"events":[${items.join()}]}`;

/** This data misleads a reader that counts braces, or that parses numbers and writes them again. */
export const AWKWARD_DATA = String.raw`{ "events":[{"id":"inner"}], "t":"}\"]{ç👩\\", "n":9007199254740993123 }`;

/** Lists ids and bare bodies that a publisher could choose, each of which is one step from a batch. */
export function lookalikes(profile) {
  const item = envelopeOf(profile, "inner");
  return [
    ["evt_1", batchOf(item)],
    ["bat_1", batchOf(item)],
    [`${BATCH_ID}0`, batchOf(item)],
    [`x${BATCH_ID}`, batchOf(item)],
    [BATCH_ID, batchOf()],
    [BATCH_ID, batchOf('{"id":"inner"}')],
    [BATCH_ID, batchOf(item, "null")],
    [BATCH_ID, `{"events":[${item}],"page":[]}`],
    [BATCH_ID, `{"events":{"first":${item}}}`],
    [BATCH_ID, `[${item}]`],
  ];
}
