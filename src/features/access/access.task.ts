import { directoryCleanUpTask } from "../../platform/task.js";
import { deleteExpiredSignIns } from "./sign-ins.sql.js";

export const expireSignIns = directoryCleanUpTask(deleteExpiredSignIns);
