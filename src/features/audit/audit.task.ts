import { cleanUpTask, directoryCleanUpTask } from "../../platform/task.js";
import { deleteOldEntries } from "./audit.sql.js";

export const expireAudit = cleanUpTask(deleteOldEntries);
export const expireDirectoryAudit = directoryCleanUpTask(deleteOldEntries);
