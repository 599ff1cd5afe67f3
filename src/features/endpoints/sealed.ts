import { MASK } from "../../contract/endpoints.js";
import type { EndpointRow } from "./endpoints.table.js";

/**
 * Lists an endpoint's values that are stored encrypted, as paths into its JSON columns. `*` stands for each
 * key or index. Sealing, masking, the audit, decrypting, deleting and a rotation of SECRETS_KEY all go by this.
 */
export const SEALED_PATHS = [
  ["secrets", "*", "sealed"],
  ["secretUrl"],
  ["headers", "*"],
  ["auth", "client_secret"],
  ["auth", "secret_access_key"],
  ["transformation", "variables", "*"],
] as const satisfies [keyof EndpointRow, ...string[]][];

export type SealedColumn = (typeof SEALED_PATHS)[number][0];
export const SEALED_COLUMNS = [...new Set(SEALED_PATHS.map(([column]) => column))];

export type SealedColumns = Pick<EndpointRow, SealedColumn>;

/** A slot is where one sealed value lies. Its `field` is the path to it, such as `headers.Authorization`. */
interface Slot {
  holder: Record<string, string>;
  key: string;
  field: string;
}

function slotsAt(value: unknown, [step, ...rest]: readonly string[], above: string): Slot[] {
  if (typeof value !== "object" || value === null) return [];
  const holder = value as Slot["holder"];
  const keys = Object.keys(holder).filter((key) => step === "*" || key === step);
  return keys.flatMap((key) => {
    if (rest.length > 0) return slotsAt(holder[key], rest, `${above}${key}.`);
    return typeof holder[key] === "string" ? { holder, key, field: above + key } : [];
  });
}

function slotsOf(endpoint: Partial<SealedColumns>): Slot[] {
  return SEALED_PATHS.flatMap((path) => slotsAt(endpoint, path, ""));
}

/** Returns the sealed values by their fields. */
export function sealedValuesOf(endpoint: Partial<SealedColumns>): Map<string, string> {
  return new Map(slotsOf(endpoint).map(({ holder, key, field }) => [field, holder[key] as string]));
}

/** Returns a copy in which each sealed value is what `change` makes of it. */
export async function mapSealed<Endpoint extends Partial<SealedColumns>>(
  endpoint: Endpoint,
  change: (value: string, field: string) => Promise<string>,
): Promise<Endpoint> {
  const copy = structuredClone(endpoint);
  for (const { holder, key, field } of slotsOf(copy))
    holder[key] = await change(holder[key] as string, field);
  return copy;
}

export function maskSealed<Endpoint extends Partial<SealedColumns>>(endpoint: Endpoint): Endpoint {
  const copy = structuredClone(endpoint);
  for (const { holder, key } of slotsOf(copy)) holder[key] = MASK;
  return copy;
}

export function sealedColumnsOf(endpoint: SealedColumns): SealedColumns {
  return Object.fromEntries(SEALED_COLUMNS.map((name) => [name, endpoint[name]])) as SealedColumns;
}

/** A deleted endpoint's sealed columns are set to these. */
export const NOTHING_SEALED: SealedColumns = {
  secrets: [],
  secretUrl: null,
  headers: {},
  auth: null,
  transformation: null,
};
