import { integer, real, type SQLiteColumnBuilderBase, text } from "drizzle-orm/sqlite-core";
import type { Batch, Endpoint, EndpointPatch, Ordering } from "../../contract/endpoints.js";
import { MASK } from "../../contract/endpoints.js";
import type { Filter } from "../../contract/filters.js";
import { json } from "../../platform/tables/columns.js";

/*
 * An endpoint's settings are listed here, once. The table's columns, a patch, the API's answer, the
 * audit's fields, the dispatcher's snapshot and the sealed values all come from this list. A setting
 * has one name in all of them, and the compiler asks for an entry for each field of `EndpointPatch`.
 */

type SettingName = keyof EndpointPatch;

interface Setting<Name extends SettingName> {
  column: SQLiteColumnBuilderBase;
  /** A new endpoint has this value, and null in a patch goes back to it. */
  initial: Endpoint[Name] | null;
  /** Gives the value to store, if that isn't the one that was sent. */
  tidy?(sent: NonNullable<EndpointPatch[Name]>): Endpoint[Name] | null;
  /** The API shows this for a column that is null. */
  shownForNull?: Endpoint[Name];
  /** The dispatcher reads the setting with each page of deliveries. */
  isForDispatcher?: true;
  /** The setting is a record of texts, which are stored encrypted and shown masked. */
  isSealed?: true;
}

const unique = (list: string[]): string[] => [...new Set(list)];

const SETTINGS = {
  url: { column: text().notNull(), initial: "", isForDispatcher: true },
  event_types: { column: json<string[]>(), initial: ["*"], tidy: unique },
  description: { column: text(), initial: null },
  headers: {
    column: json<Record<string, string>>(),
    initial: {},
    isForDispatcher: true,
    isSealed: true,
  },
  ordering: { column: text().$type<Ordering>().notNull(), initial: "none", isForDispatcher: true },
  max_in_flight: { column: integer().notNull(), initial: 1, isForDispatcher: true },
  batch: { column: text({ mode: "json" }).$type<Batch>(), initial: null, isForDispatcher: true },
  rate_limit: { column: real(), initial: null, isForDispatcher: true },
  // A uid is unique among its account's endpoints, which are few enough to check without an index.
  uid: { column: text(), initial: null },
  metadata: { column: json<Record<string, string>>().default({}), initial: {} },
  channels: {
    column: text({ mode: "json" }).$type<string[]>(),
    initial: null,
    tidy: (channels) => (channels.length > 0 ? unique(channels) : null),
    shownForNull: [],
  },
  filter: {
    column: text({ mode: "json" }).$type<Filter>(),
    initial: null,
    tidy: (filter) => (Object.keys(filter).length > 0 ? filter : null),
  },
} satisfies { [Name in SettingName]: Setting<Name> };

type Settings = typeof SETTINGS;
type Flag = "isForDispatcher" | "isSealed";
type NameWith<Wanted extends Flag> = {
  [Name in SettingName]: Wanted extends keyof Settings[Name] ? Name : never;
}[SettingName];

export const SETTING_NAMES = Object.keys(SETTINGS) as SettingName[];

function namesWith<Wanted extends Flag>(flag: Wanted): NameWith<Wanted>[] {
  return SETTING_NAMES.filter((name) => flag in SETTINGS[name]) as NameWith<Wanted>[];
}

export const DISPATCHER_SETTINGS = namesWith("isForDispatcher");
export const SEALED_SETTINGS = namesWith("isSealed");
/** The signing secrets are sealed too, but are changed by a rotation and not by a patch. */
export const SEALED_COLUMNS = ["secrets" as const, ...SEALED_SETTINGS];

function mapSettings<Result>(
  map: (setting: Setting<SettingName>, name: SettingName) => unknown,
): Result {
  return Object.fromEntries(
    SETTING_NAMES.map((name) => [name, map(SETTINGS[name], name)]),
  ) as Result;
}

type Columns = { [Name in SettingName]: Settings[Name]["column"] };
export const SETTING_COLUMNS = mapSettings<Columns>(({ column }) => column);

/** These are the settings as they are stored. */
export type EndpointSettings = {
  [Name in SettingName]: Columns[Name]["_"] extends { notNull: true }
    ? Endpoint[Name]
    : Endpoint[Name] | null;
};

export const INITIAL_SETTINGS = mapSettings<EndpointSettings>(({ initial }) => initial);

/** A field that the patch leaves out is kept. The patch's sealed values are not yet encrypted. */
export function withPatch(current: EndpointSettings, patch: EndpointPatch): EndpointSettings {
  return mapSettings(({ initial, tidy = (sent) => sent }, name) => {
    const sent = patch[name];
    if (sent === undefined) return current[name];
    return sent === null ? initial : tidy(sent);
  });
}

export function showSettings(stored: EndpointSettings): Pick<Endpoint, SettingName> {
  return mapSettings(({ isSealed, shownForNull = null }, name) =>
    isSealed ? maskValues(stored[name] as object) : (stored[name] ?? shownForNull),
  );
}

export function maskValues(values: object): Record<string, string> {
  return Object.fromEntries(Object.keys(values).map((name) => [name, MASK]));
}
