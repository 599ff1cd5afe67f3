import { directoryCleanUpTask } from "../../platform/task.js";
import { deleteExpiredClaims } from "./ids.sql.js";

export const expireIdClaims = directoryCleanUpTask(deleteExpiredClaims);
