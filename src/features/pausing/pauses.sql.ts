import { type SQL, sql } from "drizzle-orm";
import type { Environment } from "../../contract/common.js";
import { OPERATOR } from "../../contract/tenants.js";
import type { AccountRef, Db } from "../../platform/d1/db.js";
import { newestPauses, type PauseRow, readPauses } from "../../platform/d1/pause-copies.js";

/*
 * The operator can pause an environment. The directory's rows are the source of truth. Every other shard has
 * the same rows, so that a dispatcher learns of a pause from the query that it makes anyway. Ended pauses are
 * kept, because the time spent in them counts towards no deadline.
 */

/** Describes what the operator's pauses mean for one endpoint. */
export interface OperatorPause {
  /** The environment is paused, or was resumed and this endpoint's turn has yet to come. */
  isInForce: boolean;
  endedAt: number | null;
  /** This is how long the environment has been paused since the endpoint began to fail. */
  msInStreak: number;
}

export async function readOpenPauses(db: Db): Promise<PauseRow[]> {
  return (await readPauses(db, 1)).filter(({ endedAt }) => endedAt === null);
}

/** Does nothing if already paused. Isolates' clocks differ, so a pause is made to start after the last ended. */
export async function startPause(directory: Db, environment: Environment): Promise<void> {
  const last = newestPauses(environment, 1);
  await directory.all(sql`INSERT INTO pauses (environment, started_at)
    SELECT ${environment}, max(${Date.now()}, coalesce((SELECT ended_at + 1 FROM ${last}), 0))
    WHERE NOT EXISTS (SELECT 1 FROM ${last} WHERE ended_at IS NULL)`);
}

export async function endPause(directory: Db, environment: Environment): Promise<void> {
  await directory.all(sql`UPDATE pauses SET ended_at = max(started_at, ${Date.now()}), released_through = ''
    WHERE environment = ${environment} AND ended_at IS NULL`);
}

/** Gives how long the environment has spent in ended pauses since `time`, or 0 if `time` is null. */
export function pausedMsSince(environment: Environment | SQL, time: SQL): SQL {
  return sql`(SELECT total(ended_at - max(started_at, ${time})) FROM pauses
    WHERE ${time} IS NOT NULL AND pauses.environment = ${environment} AND ended_at > ${time})`;
}

/** Tests whether a pause may be holding some of the account's endpoints. */
export function isHeldByPause({ tenantId, environment }: AccountRef): SQL {
  return sql`(${tenantId} != ${OPERATOR} AND EXISTS (SELECT 1 FROM ${newestPauses(environment, 1)}
    WHERE ended_at IS NULL OR released_through IS NOT NULL))`;
}

/** Selects an `OperatorPause` or null, in a query over `endpoints ep`. */
export const OPERATOR_PAUSE_JSON = sql`json((
  SELECT json_object(
    'isInForce', json(iif(last.ended_at IS NULL OR ep.id > last.released_through, 'true', 'false')),
    'endedAt', last.ended_at,
    'msInStreak', ${pausedMsSince(sql`ep.environment`, sql`ep.failing_since`)})
  FROM pauses last WHERE last.environment = ep.environment AND ep.tenant_id != ${sql.raw(`'${OPERATOR}'`)}
  ORDER BY last.started_at DESC LIMIT 1))`;

export async function isEnvironmentPaused(
  db: Db,
  { tenantId, environment }: AccountRef,
): Promise<boolean> {
  if (tenantId === OPERATOR) return false;
  return (await readOpenPauses(db)).some((pause) => pause.environment === environment);
}
