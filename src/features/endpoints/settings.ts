import { integer, real, type SQLiteColumnBuilderBase, text } from "drizzle-orm/sqlite-core";
import type { Auth } from "../../contract/auth.js";
import type { Batch, Endpoint, EndpointPatch, Ordering } from "../../contract/endpoints.js";
import type { Filter } from "../../contract/filters.js";
import type { EndpointKind, EndpointOptions } from "../../contract/kinds.js";
import type { Transformation } from "../../contract/transformations.js";
import { json } from "../../platform/tables/columns.js";

/*
 * An endpoint's settings are listed here, once. The table's columns, a patch, the API's answer, the
 * audit's fields and the dispatcher's snapshot all come from this list. A setting has one name in all of
 * them, and the compiler asks for an entry for each field of `EndpointPatch`. sealed.ts says what is encrypted.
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
}

const unique = (list: string[]): string[] => [...new Set(list)];

const SETTINGS = {
  kind: {
    column: text().$type<EndpointKind>().notNull().default("http"),
    initial: "http",
    isForDispatcher: true,
  },
  url: { column: text().notNull(), initial: "", isForDispatcher: true },
  event_types: { column: json<string[]>(), initial: ["*"], tidy: unique },
  description: { column: text(), initial: null },
  headers: { column: json<Record<string, string>>(), initial: {}, isForDispatcher: true },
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
  options: { column: json<EndpointOptions>().default({}), initial: {}, isForDispatcher: true },
  auth: { column: text({ mode: "json" }).$type<Auth>(), initial: null, isForDispatcher: true },
  transformation: {
    column: text({ mode: "json" }).$type<Transformation>(),
    initial: null,
    isForDispatcher: true,
  },
} satisfies { [Name in SettingName]: Setting<Name> };

type Settings = typeof SETTINGS;
type DispatcherSetting = {
  [Name in SettingName]: "isForDispatcher" extends keyof Settings[Name] ? Name : never;
}[SettingName];

export const SETTING_NAMES = Object.keys(SETTINGS) as SettingName[];

export const DISPATCHER_SETTINGS = SETTING_NAMES.filter(
  (name): name is DispatcherSetting => "isForDispatcher" in SETTINGS[name],
);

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

/** Sealed values are given as they are stored, so the caller masks them. */
export function showSettings(stored: EndpointSettings): Pick<Endpoint, SettingName> {
  return mapSettings(({ shownForNull = null }, name) => stored[name] ?? shownForNull);
}
