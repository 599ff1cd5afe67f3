import { type Filter, isIndex, type Operators, type Scalar } from "../../contract/filters.js";

/** A condition is one test of an event's data, in the form that is stored and that matching.sql.ts reads. */
export interface Condition {
  /** These are SQLite JSON paths below `data`, of which at most one leads to a value. */
  paths: string[];
  test: Exclude<keyof Operators, "$ne" | "$nin">;
  isNegated: boolean;
  values: Scalar[];
}

/** SQLite ends a quoted key at the first quote, but decodes \u escapes within it. */
function keyStep(key: string): string {
  return `."${key.replaceAll("\\", "\\u005c").replaceAll('"', "\\u0022")}"`;
}

/** A number may be an array's index or an object's key, which SQLite spells differently. */
function pathsOf(dotted: string): string[] {
  let paths = [""];
  for (const key of dotted.split(".")) {
    const steps = isIndex(key) ? [keyStep(key), `[${key}]`] : [keyStep(key)];
    paths = paths.flatMap((path) => steps.map((step) => path + step));
  }
  return paths;
}

function testOf(operator: keyof Operators, operand: Scalar | Scalar[]): Omit<Condition, "paths"> {
  const values = [operand].flat();
  if (operator === "$exists") return { test: operator, isNegated: !operand, values: [] };
  if (operator === "$ne" || operator === "$nin") return { test: "$in", isNegated: true, values };
  return { test: operator, isNegated: false, values };
}

export function conditionsOf(filter: Filter): Condition[] {
  return Object.entries(filter).flatMap(([path, wanted]) => {
    const operators = typeof wanted === "object" && wanted !== null ? wanted : { $in: [wanted] };
    return Object.entries(operators).map(([operator, operand]) => ({
      paths: pathsOf(path),
      ...testOf(operator as keyof Operators, operand),
    }));
  });
}
