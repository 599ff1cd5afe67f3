import { expect, test } from "vitest";
import { z } from "zod";
import { RecoverInput } from "../../src/contract/deliveries.js";
import { parse } from "../../src/contract/parse.js";
import { fieldProblem, Problem } from "../../src/contract/problem.js";
import { PLAIN_ENGLISH } from "../../src/i18n/en.js";
import { PLACEHOLDER, phrasebook } from "../../src/i18n/phrasebook.js";
import { localizeProblem } from "../../src/i18n/problems.js";
import { PORTUGUESE, PORTUGUESE_BY_CODE } from "../../src/i18n/pt-br.js";
import { GAP, messagesReachedFrom } from "../support/messages.js";

const ROOTS = [
  ["src/api/compat/routes.ts", "compatRoutes"],
  ["src/api/errors.ts", "problemResponse"],
];

function problemOf(schema, value) {
  try {
    parse(schema, value);
  } catch (problem) {
    return problem;
  }
}

test("every message that a Portuguese route can reach is in src/i18n/pt-br.ts", () => {
  const reached = messagesReachedFrom(ROOTS);
  // One from a schema, an operation, a helper of one and a term shows that the search goes deep.
  expect([...reached.keys()]).toEqual(
    expect.arrayContaining([
      "must be valid Unicode text",
      `${GAP} secrets are live already. Call finish-rotation first.`,
      "must use port 443",
      "resends",
    ]),
  );
  const translated = Object.keys(PORTUGUESE).map((message) => message.replace(PLACEHOLDER, GAP));
  expect([...reached].filter(([message]) => !translated.includes(message))).toEqual([]);
});

test("a wording uses only the placeholders that its message has", () => {
  for (const [message, wording] of [PORTUGUESE, PLAIN_ENGLISH].flatMap(Object.entries)) {
    for (const [, name] of wording.matchAll(/\{\*?(\w+)\}/g))
      expect(message).toContain(`{${name}}`);
  }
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
  expect(localizeProblem(problem, "en").errors).toEqual([{ field: "a", detail: english }]);
  expect(localizeProblem(problem, "pt-BR").errors).toEqual([{ field: "a", detail: portuguese }]);
});

test("a period that is upside down is explained without the API's names", () => {
  const period = { since: "2026-02-01T00:00:00Z", until: "2026-01-01T00:00:00Z" };
  const problem = problemOf(RecoverInput, period);
  expect(localizeProblem(problem, "en").detail).toContain("before the start of the period");
  expect(localizeProblem(problem, "pt-BR").detail).toContain("anterior ao início do período");
});

test("an unknown message stays in English, and gets its code's sentence in Portuguese", () => {
  const problem = new Problem("conflict", "Something new.");
  expect(localizeProblem(problem, "en").detail).toBe("Something new.");
  expect(localizeProblem(problem, "pt-BR").detail).toBe(PORTUGUESE_BY_CODE.conflict);
  const partlyKnown = fieldProblem("forbidden", "a", "this key belongs to staging");
  expect(localizeProblem(partlyKnown, "pt-BR").detail).toBe(`a: ${PORTUGUESE_BY_CODE.forbidden}`);
});

test("a value inside a message stays text", () => {
  const lookUp = phrasebook({ "got {value} (or {})": "veio {value}" });
  for (const value of ["$& $1", "{value}", "{*value}", "a\nb", "constructor"])
    expect(lookUp(`got ${value} (or {})`)).toBe(`veio ${value}`);
});
