import * as schemas from "../contract/backups.js";
import { MAX_PART_BYTES } from "../contract/limits.js";
import { continueBackup, startBackup } from "../features/backups/backup.js";
import { restorePart, startRestore } from "../features/backups/restore.js";
import { ADMIN_READ, ADMIN_WRITE, platformRoute, type Route } from "./route.js";

/** The commands `recado backup` and `recado restore` call these routes. */
export const backupRoutes: Route[] = [
  platformRoute(
    {
      ...ADMIN_READ,
      name: "describeBackup",
      path: "/v1/admin/backup",
      summary: "See what a backup would need to be restored",
      result: schemas.BackupStart,
    },
    (rt) => startBackup(rt),
  ),
  platformRoute(
    {
      ...ADMIN_WRITE,
      name: "readBackup",
      path: "/v1/admin/backup",
      summary: "Read the next parts of a backup",
      description: "Repeat it with each answer's cursor, until one has none.",
      body: schemas.BackupRequest,
      result: schemas.BackupAnswer,
    },
    (rt, { body }) => continueBackup(rt, body),
  ),
  platformRoute(
    {
      ...ADMIN_WRITE,
      name: "startRestore",
      path: "/v1/admin/restore",
      summary: "Start a restore, or go on with one",
      description:
        "Refused if the deployment has tenants of its own, or lacks the backup's SECRETS_KEY. It pauses both environments, until you resume them.",
      body: schemas.RestoreInput,
      result: schemas.RestoreProgress,
    },
    (rt, { body }) => startRestore(rt, body),
  ),
  platformRoute(
    {
      ...ADMIN_WRITE,
      name: "restorePart",
      path: "/v1/admin/restore/parts",
      summary: "Restore the next part of a backup",
      body: schemas.RestorePart,
      maxBodyBytes: MAX_PART_BYTES,
      result: schemas.RestoreProgress,
    },
    (rt, { body }) => restorePart(rt, body),
  ),
];
