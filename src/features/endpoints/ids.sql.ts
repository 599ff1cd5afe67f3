import { sql } from "drizzle-orm";
import type { EndpointId } from "../../contract/ids.js";
import { HOUR } from "../../lib/time.js";
import type { Directory } from "../../platform/d1/databases.js";
import { deleteSome } from "../../platform/d1/db.js";

/*
 * An endpoint's id names its dispatcher, so it must be unique across shards, which share no transaction.
 * A tenant that chooses an id first claims it in the directory. The claim outlasts any request, so by the
 * time it expires the endpoint is in a shard, where later callers look for it.
 */

const CLAIM_LASTS = HOUR;

/** Returns false if another tenant has claimed the id. */
export async function claimEndpointId(
  directory: Directory,
  id: EndpointId,
  tenantSeq: number,
): Promise<boolean> {
  const claimed =
    await directory.all(sql`INSERT INTO endpoint_id_claims (id, tenant_seq, expires_at)
    VALUES (${id}, ${tenantSeq}, ${Date.now() + CLAIM_LASTS})
    ON CONFLICT DO UPDATE SET tenant_seq = excluded.tenant_seq, expires_at = excluded.expires_at
    WHERE tenant_seq = excluded.tenant_seq OR expires_at <= ${Date.now()}
      OR NOT EXISTS (SELECT 1 FROM tenants WHERE seq = endpoint_id_claims.tenant_seq)
    RETURNING 1`);
  return claimed.length > 0;
}

export function deleteExpiredClaims(directory: Directory): Promise<boolean> {
  return deleteSome(directory, "endpoint_id_claims", sql`expires_at <= ${Date.now()}`);
}
