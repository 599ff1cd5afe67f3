import { type BadField, fieldsProblem, type Problem } from "../../contract/problem.js";

export type ItemProblem = [index: number, problem: Problem];

/** One problem that lists every bad item. Its code is theirs if they agree. */
function batchProblem(problems: [index: number, problem: Problem][]): Problem {
  const [code, other] = new Set(problems.map(([, problem]) => problem.code));
  const errors = problems.flatMap(([index, problem]) =>
    problem.errors.map(({ field, detail }): BadField => {
      const place = field === "body" ? "" : `.${field}`;
      return { field: `events[${index}]${place}`, detail, index };
    }),
  );
  return fieldsProblem(code && !other ? code : "invalid_request", errors);
}

export function throwProblems(problems: ItemProblem[], inBatch: boolean): void {
  if (problems[0]) throw inBatch ? batchProblem(problems) : problems[0][1];
}
