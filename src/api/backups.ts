import {
  BackupAnswer,
  BackupRequest,
  BackupStart,
  RestoreInput,
  RestorePart,
  RestoreProgress,
} from "../contract/backups.js";
import { MAX_PART_BYTES } from "../contract/limits.js";
import { continueBackup, startBackup } from "../features/backups/backup.js";
import { restorePart, startRestore } from "../features/backups/restore.js";
import { platformRoute, type Route } from "./route.js";

/** `recado backup` and `recado restore` are the way to call these. */
export const backupRoutes: Route[] = [
  platformRoute(
    {
      name: "describeBackup",
      method: "get",
      path: "/v1/admin/backup",
      summary: "See what a backup would need to be restored",
      needs: "admin",
      result: BackupStart,
    },
    (rt) => startBackup(rt),
  ),
  platformRoute(
    {
      name: "readBackup",
      method: "post",
      path: "/v1/admin/backup",
      summary: "Read the next parts of a backup",
      description: "Repeat it with each answer's cursor, until one has none.",
      needs: "admin",
      body: BackupRequest,
      result: BackupAnswer,
    },
    (rt, { body }) => continueBackup(rt, body),
  ),
  platformRoute(
    {
      name: "startRestore",
      method: "post",
      path: "/v1/admin/restore",
      summary: "Start a restore, or go on with one",
      description:
        "Refused if the deployment has tenants of its own, or lacks the backup's SECRETS_KEY. It pauses both environments, until you resume them.",
      needs: "admin",
      body: RestoreInput,
      result: RestoreProgress,
    },
    (rt, { body }) => startRestore(rt, body),
  ),
  platformRoute(
    {
      name: "restorePart",
      method: "post",
      path: "/v1/admin/restore/parts",
      summary: "Restore the next part of a backup",
      needs: "admin",
      body: RestorePart,
      maxBodyBytes: MAX_PART_BYTES,
      result: RestoreProgress,
    },
    (rt, { body }) => restorePart(rt, body),
  ),
];
