import { HOUR, iso } from "../../lib/time.js";
import type { Env } from "../../platform/env.js";
import { NO_BINDING } from "./bucket.js";
import type { ArchiveStatus } from "./status.sql.js";

/** Keepers delete each minute, so an object that is this late means that they can't. */
const DELETED_WITHIN = HOUR;

/** Says in English what is wrong with a shard's archive, or returns null. */
export function archiveFaultOf(env: Env, status: ArchiveStatus | null): string | null {
  if (!status) return null;
  const { totals, failure, deleteAt } = status;
  const kept = "Nothing that should be archived is pruned, so the database grows.";
  const isInUse = failure || deleteAt !== null || totals.some(({ segments }) => segments > 0);
  if (!env.ARCHIVE && isInUse) return `${NO_BINDING}. ${kept}`;
  if (failure) return `${failure.cause}, for the tenant ${failure.tenantId}. ${kept}`;
  if (deleteAt !== null && Date.now() - deleteAt > DELETED_WITHIN) {
    return `objects that were to be deleted at ${iso(deleteAt)} are still in R2. See cron.failed in the log.`;
  }
  return null;
}
