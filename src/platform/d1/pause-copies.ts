import { type SQL, sql } from "drizzle-orm";
import type { Environment } from "../../contract/common.js";
import { type Db, jsonTable } from "./db.js";

/* A shard is given the directory's pauses when it is opened. features/pausing has the rest. */

/** A shard is told of this many of an environment's pauses at once. It keeps the older ones that it has. */
const COPIED_PAUSES = 50;

export interface PauseRow {
  environment: Environment;
  startedAt: number;
  endedAt: number | null;
}

export function newestPauses(environment: Environment | SQL, limit: number): SQL {
  return sql`(SELECT * FROM pauses WHERE environment = ${environment}
    ORDER BY started_at DESC LIMIT ${sql.raw(String(limit))})`;
}

/** Returns the newest pauses of both environments, newest first within each. */
export function readPauses(db: Db, limit = COPIED_PAUSES): Promise<PauseRow[]> {
  return db.all(sql`SELECT environment, started_at AS startedAt, ended_at AS endedAt
    FROM (SELECT * FROM ${newestPauses("live", limit)} UNION ALL SELECT * FROM ${newestPauses("test", limit)})`);
}

/** A pause only ever goes from open to ended, so a write that arrives late undoes nothing. */
export async function copyPauses(shard: Db, pauses: PauseRow[]): Promise<void> {
  if (pauses.length === 0) return;
  const rows = jsonTable(pauses, {
    environment: (pause) => pause.environment,
    started_at: (pause) => pause.startedAt,
    ended_at: (pause) => pause.endedAt,
  });
  await shard.all(sql`INSERT INTO pauses (environment, started_at, ended_at) SELECT * FROM ${rows} WHERE true
    ON CONFLICT DO UPDATE SET ended_at = excluded.ended_at, released_through = ''
    WHERE ended_at IS NULL AND excluded.ended_at IS NOT NULL`);
}
