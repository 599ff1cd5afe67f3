import { type SQL, sql } from "drizzle-orm";
import { type BodyOfEvent, bodyText } from "../../platform/bodies.js";
import { isWithdrawn } from "../../platform/tables/row-states.js";
import { PROFILES } from "../../profiles/index.js";

/* This file decides which endpoints an event goes to, both in a publish and in a replay of missed events. */

/** Tests whether `pattern` matches `type`. It avoids GLOB, whose patterns D1 limits to 50 bytes. */
export function typeMatches(pattern: SQL, type: SQL): SQL {
  return sql`(${pattern} = ${type} OR (substr(${pattern}, -1) = '*'
    AND instr(${type}, substr(${pattern}, 1, length(${pattern}) - 1)) = 1))`;
}

const DATA_KEYS = [...new Set(Object.values(PROFILES).map((profile) => profile.dataKey))];

/** Selects the JSON text at `path.value` within the data of `stored.body`, or NULL. */
const AT_PATH = sql.raw(
  `coalesce(${DATA_KEYS.map((key) => `stored.body -> ('$.${key}' || path.value)`).join(", ")})`,
);

/*
 * The expressions below test one `Condition`, `c`, from filter-conditions.ts. `json_each` gives a scalar
 * as one row with no key, an array's elements with numbers as keys, and an object's members with text
 * keys.
 */
const TEST = sql`c.value ->> 'test'`;
const FOUND = sql`(SELECT max(${AT_PATH}) FROM json_each(c.value, '$.paths') path)`;

/** JSON has one kind of number, where SQLite has two. */
function kindOf(row: string): SQL {
  return sql.raw(`replace(${row}.type, 'integer', 'real')`);
}

/** INTERSECT reads each list once. A join would compare every element with every value. */
const IS_LISTED = sql`EXISTS (
  SELECT ${kindOf("actual")}, atom FROM json_each(${FOUND}) actual WHERE typeof(key) != 'text'
  INTERSECT SELECT ${kindOf("wanted")}, atom FROM json_each(c.value, '$.values') wanted)`;

const COMPARES = sql`EXISTS (
  SELECT 1 FROM (SELECT key, type, atom FROM json_each(${FOUND}) LIMIT 1) actual
    CROSS JOIN json_each(c.value, '$.values') wanted
  WHERE actual.key IS NULL AND ${kindOf("actual")} = ${kindOf("wanted")} AND CASE ${TEST}
    WHEN '$gt' THEN actual.atom > wanted.atom WHEN '$gte' THEN actual.atom >= wanted.atom
    WHEN '$lt' THEN actual.atom < wanted.atom WHEN '$lte' THEN actual.atom <= wanted.atom
    WHEN '$startsWith' THEN instr(actual.atom, wanted.atom) = 1 END)`;

const HOLDS = sql`(c.value ->> 'isNegated' != CASE ${TEST}
  WHEN '$exists' THEN ${FOUND} IS NOT NULL WHEN '$in' THEN ${IS_LISTED} ELSE ${COMPARES} END)`;

/** Tests whether the event `e` meets every condition of the endpoint `ep`. */
function meetsConditions(bodies: BodyOfEvent[]): SQL {
  // A withdrawn event has no body to read. The LIMIT makes SQLite get the text once, and not for each path.
  return sql`NOT EXISTS (SELECT 1 FROM (
      SELECT ${isWithdrawn("kept")} AS is_withdrawn, ${bodyText("kept", bodies)} AS body
      FROM events kept WHERE kept.seq = e.seq LIMIT 1) stored
    CROSS JOIN json_each(ep.conditions) c WHERE iif(stored.is_withdrawn, true, NOT ${HOLDS}))`;
}

/*
 * Each test below says whether one setting of the endpoint `ep` takes the event `e`, which needs only `seq`
 * and `type`. The rest of the event is read only for endpoints that use the setting, so others cost no
 * more rows.
 */

export const TYPES_TAKE = sql`(ep.event_types = '["*"]' OR EXISTS (
  SELECT 1 FROM json_each(ep.event_types) p WHERE ${typeMatches(sql`p.value`, sql`e.type`)}))`;

export const CHANNELS_TAKE = sql`(ep.channels IS NULL OR EXISTS (
  SELECT 1 FROM json_each((SELECT channels FROM events WHERE seq = e.seq)) named
    CROSS JOIN json_each(ep.channels) own WHERE named.value = own.value))`;

/** If a filter has to read a compressed body that is not among `bodies`, the query fails. See `bodyText`. */
export function filterTakes(bodies: BodyOfEvent[]): SQL {
  return sql`(ep.conditions IS NULL OR ${meetsConditions(bodies)})`;
}

export function endpointTakes(bodies: BodyOfEvent[]): SQL {
  // SQLite may reorder an AND, but not an iif, so a body is read only if the other settings take the event.
  return sql`iif(${TYPES_TAKE} AND ${CHANNELS_TAKE}, ${filterTakes(bodies)}, false)`;
}
