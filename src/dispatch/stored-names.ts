/*
 * A dispatcher's row keeps the field names that were released, because the last release's code may
 * read it during a deploy or after a rollback.
 */

const ON_DISK = {
  placement: "home",
  placementEpoch: "homeEpoch",
  previousFault: "fault",
  receiverPause: "pause",
  streakEpoch: "epoch",
};
const IN_CODE = {
  ...Object.fromEntries(Object.entries(ON_DISK).map(([name, stored]) => [stored, name])),
  // Format 1 stored `outageMs` under this name.
  excusedMs: "outageMs",
};
/** These fields hold objects that have renamed fields too. A placement's `epoch` is not renamed. */
const NESTED = ["lastAttempt", "unrecorded", "notices"];

function rename(value: unknown, names: Record<string, string>): unknown {
  if (Array.isArray(value)) return value.map((item) => rename(item, names));
  const fields = Object.entries(value ?? {}).map(([name, field]) => [
    names[name] ?? name,
    NESTED.includes(name) ? rename(field, names) : field,
  ]);
  return value && Object.fromEntries(fields);
}

export const toDisk = (state: object): string => JSON.stringify(rename(state, ON_DISK));
export const fromDisk = (json: string): object => rename(JSON.parse(json), IN_CODE) as object;
