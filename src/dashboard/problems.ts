import type { Problem } from "../contract/problem.js";
import { databaseOf } from "../lib/fault.js";
import { reportError } from "../platform/http/context.js";
import { FormProblem } from "./forms/refusals.js";
import { plain, type Visit } from "./visit.js";

/** What a reader is told of any error. The API's words for an outage are for a program that was writing. */
export function problemOf(c: Visit, error: unknown): Problem {
  const problem = reportError(plain(c), error);
  if (problem === error) return problem;
  const { t, role } = c.var.ui;
  const words = t.problem;
  const isReading = c.req.method !== "POST";
  if (problem.code === "storage_unavailable") {
    const shard = role === "operator" && databaseOf(error);
    const cause = shard ? words.shardDown(shard) : words.storageDown;
    return new FormProblem(
      problem.code,
      `${cause} ${isReading ? words.tryLater : words.mayBeSaved}`,
    );
  }
  if (problem.code === "dispatcher_unavailable" && isReading)
    return new FormProblem(problem.code, `${words.senderDown} ${words.tryLater}`);
  return problem;
}
