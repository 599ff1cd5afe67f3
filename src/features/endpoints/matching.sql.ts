import { type SQL, sql } from "drizzle-orm";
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

/** Tests whether the event with this seq meets every condition in a JSON list. */
function meetsConditions(eventSeq: SQL, conditions: SQL): SQL {
  // A withdrawn event's body is empty, which is not JSON.
  return sql`NOT EXISTS (SELECT 1 FROM events stored CROSS JOIN json_each(${conditions}) c
    WHERE stored.seq = ${eventSeq} AND iif(${isWithdrawn("stored")}, true, NOT ${HOLDS}))`;
}

/**
 * Each entry tests whether one setting of the endpoint `ep` takes the event `e`, which needs only `seq`
 * and `type`. The rest of the event is read only for endpoints that use the setting, so others cost no
 * more rows.
 */
export const SETTING_TAKES = {
  event_types: sql`(ep.event_types = '["*"]' OR EXISTS (
    SELECT 1 FROM json_each(ep.event_types) p WHERE ${typeMatches(sql`p.value`, sql`e.type`)}))`,
  channels: sql`(ep.channels IS NULL OR EXISTS (
    SELECT 1 FROM json_each((SELECT channels FROM events WHERE seq = e.seq)) named
      CROSS JOIN json_each(ep.channels) own WHERE named.value = own.value))`,
  filter: sql`(ep.conditions IS NULL OR ${meetsConditions(sql`e.seq`, sql`ep.conditions`)})`,
};

export const ENDPOINT_TAKES = sql`(${SETTING_TAKES.event_types} AND ${SETTING_TAKES.channels} AND ${SETTING_TAKES.filter})`;
