import { type SQL, sql } from "drizzle-orm";
import type { Environment } from "../../contract/common.js";
import type { EndpointId } from "../../contract/ids.js";
import type { Placement, WakeTarget } from "../../contract/shards.js";
import type { Shard } from "../../platform/d1/databases.js";
import { hasWorkNow } from "../deliveries/pacing.sql.js";
import { endpointsIn, PENDING_STATES } from "../deliveries/states.sql.js";

/** A release is an ended pause that still holds the endpoints whose ids come after `through`. */
interface Release {
  environment: Environment;
  startedAt: number;
  through: string;
}

export async function findRelease(shard: Shard): Promise<Release | undefined> {
  const [release] = await shard.all<Release>(sql`
    SELECT environment, started_at AS startedAt, released_through AS through FROM pauses
    WHERE released_through IS NOT NULL AND started_at = (
      SELECT max(started_at) FROM pauses later WHERE later.environment = pauses.environment)
    ORDER BY environment LIMIT 1`);
  return release;
}

function nextWithPending({ through }: Release, limit: number): SQL {
  const lists = PENDING_STATES.map(
    (state) => sql`SELECT * FROM (${endpointsIn(state, through)} LIMIT ${limit})`,
  );
  return sql`(${sql.join(lists, sql` UNION `)} ORDER BY 1 LIMIT ${limit})`;
}

interface Backlog {
  id: EndpointId;
  /** The endpoint has something due, and is in the environment that is being released. */
  willSend: number;
}

/** Reads the next endpoints that have anything pending. */
export function readBacklogs(shard: Shard, release: Release, limit: number): Promise<Backlog[]> {
  return shard.all(sql`SELECT found.id, EXISTS (SELECT 1 FROM endpoints ep
      WHERE ep.id = found.id AND ep.environment = ${release.environment} AND ${hasWorkNow()}) AS willSend
    FROM ${nextWithPending(release, limit)} found`);
}

/**
 * Releases the endpoints up to `last`, or all that remain if it is null. Returns up to `limit` to wake. They
 * are read again here, since an endpoint may have had its first delivery after the backlogs were read.
 */
export async function releaseThrough(
  shard: Shard,
  release: Release,
  last: EndpointId | null,
  limit: number,
): Promise<WakeTarget[]> {
  const { environment, startedAt, through } = release;
  const [, rows] = await shard.batch<[never[], ({ id: EndpointId } & Placement)[]]>([
    sql`UPDATE pauses SET released_through = ${last}
      WHERE environment = ${environment} AND started_at = ${startedAt} AND released_through = ${through}`,
    sql`SELECT ep.id, t.id AS tenantId, t.shard, t.epoch
      FROM ${nextWithPending(release, limit)} found CROSS JOIN endpoints ep CROSS JOIN tenants t
      WHERE ep.id = found.id AND ep.environment = ${environment} AND coalesce(ep.id <= ${last}, true)
        AND t.id = ep.tenant_id AND t.shard = ${shard.name}`,
  ]);
  return rows.map(({ id, ...placement }) => ({ id, placement }));
}
