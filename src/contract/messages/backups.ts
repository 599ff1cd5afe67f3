import { type ErrorMessages, englishOnly } from "./message.js";

/** Messages about backups and restores, which only the API and the CLI offer. */
export const backups = {
  tenantBeingRestored: (id: string) =>
    englishOnly(
      `The tenant ${id} is being restored. Finish the restore first, or delete that tenant.`,
    ),
  backupOfOtherKey: englishOnly(
    "This backup's secrets were encrypted with another SECRETS_KEY. Set that key as SECRETS_KEY or SECRETS_KEY_PREVIOUS.",
  ),
  backupTooNew: englishOnly("a later version of Recado made this backup; upgrade first"),
  alreadyRestored: englishOnly("This backup has already been restored here."),
  otherRestoreUnfinished: englishOnly(
    "A restore of another backup is unfinished here. Finish it, or restore into a new deployment.",
  ),
  deploymentNotEmpty: englishOnly(
    "This deployment has tenants of its own. Restore into a new one.",
  ),
  restoreNotStarted: englishOnly("no restore of this backup has been started"),
  partOutOfOrder: englishOnly("belongs to a tenant that no earlier part began"),
  createdDuringRestore: (id: string) =>
    englishOnly(`The tenant ${id} was created here during the restore. Delete it, then go on.`),
  fullDuringRestore: (shard: string, tenant: string) =>
    englishOnly(
      `${shard} is full, and ${tenant} is not whole yet. Raise the limit, or restore into a new deployment with more shards.`,
    ),
  endpointIdClash: (tenant: string, shard: string) =>
    englishOnly(
      `An endpoint of ${tenant} has the id of another tenant's in ${shard}. Delete that other tenant here and go on, or restore into more shards.`,
    ),
} satisfies ErrorMessages;
