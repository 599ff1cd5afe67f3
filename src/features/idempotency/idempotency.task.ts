import { cleanUpTask } from "../../platform/task.js";
import { deleteOldAnswers } from "./saved-answers.sql.js";

export const expireSavedAnswers = cleanUpTask(deleteOldAnswers);
