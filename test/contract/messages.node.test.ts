import { expect, test } from "vitest";
import { z } from "zod";
import { RecoverInput } from "../../src/contract/deliveries.js";
import { Filter } from "../../src/contract/filters.js";
import { PORTUGUESE_BY_CODE } from "../../src/contract/messages/codes.js";
import { syntaxCause } from "../../src/contract/messages/json-syntax.js";
import { englishOnly } from "../../src/contract/messages/message.js";
import { parse } from "../../src/contract/parse.js";
import { fieldProblem, Problem, say } from "../../src/contract/problem.js";

function problemOf(schema, value) {
  try {
    parse(schema, value);
  } catch (problem) {
    return problem;
  }
}

/** The `error` option of each schema and check that `value` holds, however deep. */
function errorOptionsIn(value, seen = new Set()) {
  if (typeof value !== "object" || value === null || seen.has(value)) return [];
  seen.add(value);
  const definition = value._zod?.def;
  const inner = Object.values(definition ?? value).flatMap((one) => errorOptionsIn(one, seen));
  return definition?.error ? [definition.error, ...inner] : inner;
}

test("every message has Portuguese", () => {
  const anyValue = Object.assign(["a"], { en: "a", pt: "a" });
  const untranslated = Object.entries({ ...say, noSuch: say.noSuch("tenant") })
    .filter(([, entry]) => !(typeof entry === "function" ? entry(anyValue, anyValue) : entry).pt)
    .map(([key]) => key);
  expect(untranslated).toEqual([]);
});

test("no subject's message hides another's with the same key", () => {
  const files = import.meta.glob("../../src/contract/messages/*.ts", { eager: true });
  const keys = Object.entries(files).flatMap(([path, exported]) =>
    Object.keys(exported[path.match(/([\w-]+)\.ts$/)[1]] ?? {}),
  );
  expect(keys.sort()).toEqual(Object.keys(say).sort());
});

test("no schema of the contract or of a Portuguese route has bare text for a message", () => {
  const options = errorOptionsIn(
    import.meta.glob(["../../src/contract/*.ts", "../../src/api/compat/shapes.ts"], {
      eager: true,
    }),
  );
  expect(options.length).toBeGreaterThan(30);
  for (const error of options) {
    const issue = {};
    const english = error(issue);
    expect(issue.wording?.en).toBe(english);
  }
});

test.each([
  [{ "a..b": 1 }, say.pathHasEmptyKey],
  [{ a: [] }, say.listNeedsIn],
  [{ a: {} }, say.noOperator],
  [{ a: { $in: [] } }, say.noValues],
  [{ a: { $gt: true } }, say.notABound],
])("the filter %j, which is checked by hand, keeps its whole message", (filter, message) => {
  expect(problemOf(Filter, filter).errors[0].detail).toEqual(message);
});

test.each([
  [z.array(z.string()).min(1), [], "choose at least one", "informe pelo menos um item"],
  [z.array(z.number()).min(2), [1], "choose at least 2", "informe pelo menos 2 itens"],
  [z.array(z.number()).max(2), [1, 2, 3], "choose at most 2", "informe no máximo 2 itens"],
  [z.string().min(1), "", "must not be empty", "não pode ficar em branco"],
  [z.string().min(8), "a", "must have at least 8 characters", "deve ter pelo menos 8 caracteres"],
  [z.string().max(2), "abc", "must have at most 2 characters", "deve ter no máximo 2 caracteres"],
  [z.number().min(1), 0, "must be 1 or more", "deve ser no mínimo 1"],
  [z.number().max(6), 7, "must be 6 or less", "deve ser no máximo 6"],
  [z.number().gt(0), 0, "must be more than 0", "deve ser maior que 0"],
  [z.number().lt(1), 1, "must be less than 1", "deve ser menor que 1"],
  [z.number().int(), 1.5, "must be a whole number", "deve ser um número inteiro"],
  [z.number(), Number.NaN, "must be a number", "deve ser um número"],
  [z.string(), 1, "must be text", "deve ser um texto"],
  [z.string(), undefined, "is required", "é obrigatório"],
  [z.boolean(), null, "must be true or false", "deve ser true ou false"],
  [z.array(z.string()), {}, "must be a list", "deve ser uma lista"],
  [z.record(z.string(), z.string()), [], "must be a JSON object", "deve ser um objeto JSON"],
  [z.literal("a"), "b", 'must be "a"', 'deve ser "a"'],
  [z.enum(["a", "b"]), "c", 'must be one of "a"|"b"', 'deve ser um destes valores: "a"|"b"'],
  [z.union([z.string(), z.number()]), null, "is not valid", "não é um valor válido"],
])("Zod's message %# is put in plain words", (schema, value, english, portuguese) => {
  const problem = problemOf(z.object({ a: schema }), { a: value });
  expect(problem.worded("en").errors).toEqual([{ field: "a", detail: english }]);
  expect(problem.worded("pt-BR").errors).toEqual([{ field: "a", detail: portuguese }]);
});

test("a period that is upside down is explained without the API's names", () => {
  const period = { since: "2026-02-01T00:00:00Z", until: "2026-01-01T00:00:00Z" };
  const problem = problemOf(RecoverInput, period);
  expect(problem.worded("en").detail).toContain("before the start of the period");
  expect(problem.worded("pt-BR").detail).toContain("anterior ao início do período");
});

test("an untranslated message stays in English, and gets its code's sentence in Portuguese", () => {
  const problem = new Problem("conflict", englishOnly("Something new."));
  expect(problem.worded("en").detail).toBe("Something new.");
  expect(problem.worded("pt-BR").detail).toBe(PORTUGUESE_BY_CODE.conflict);
  const partlyKnown = fieldProblem("invalid_json", "a", say.notJson(syntaxCause(new Error("Odd"))));
  expect(partlyKnown.worded("pt-BR").detail).toBe(`a: ${PORTUGUESE_BY_CODE.invalid_json}`);
});

test("a value inside a message stays text", () => {
  for (const value of ["$& $1", "{value}", "{*value}", "a\nb", "constructor"]) {
    const error = new SyntaxError(`Unexpected token 'x', ${value} is not valid JSON`);
    expect(syntaxCause(error).pt).toBe(`caractere inesperado 'x' em ${value}`);
  }
});
