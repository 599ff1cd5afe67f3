import type { ErrorMessages } from "./message.js";

/** Messages about an endpoint's filter. */
export const filters = {
  pathHasEmptyKey: {
    en: "must be keys joined by dots, such as order.status",
    pt: "deve ter chaves separadas por pontos, como order.status",
  },
  pathOutsideData: {
    en: "must be a path within data, such as order.status, and can't start with $",
    pt: "deve ser um caminho dentro dos dados, como order.status, e não pode começar com $",
  },
  pathTooDeep: (max: number) => ({
    en: `may be at most ${max} keys deep`,
    pt: `pode ter no máximo ${max} chaves`,
  }),
  tooManyIndexes: (max: number) => ({
    en: `may hold at most ${max} indexes`,
    pt: `pode ter no máximo ${max} índices`,
  }),
  tooManyPaths: (max: number) => ({
    en: `holds at most ${max} paths`,
    pt: `aceita no máximo ${max} caminhos`,
  }),
  filterTooLong: (max: number) => ({
    en: `may be at most ${max} characters of JSON`,
    pt: `pode ter no máximo ${max} caracteres de JSON`,
  }),
  inexactNumber: {
    en: "is too large to compare exactly",
    pt: "é grande demais para ser comparado com exatidão",
  },
  notAScalar: {
    en: "must be a string, a number, true, false or null",
    pt: "deve ser um texto, um número, true, false ou null",
  },
  notABound: { en: "must be a number or a string", pt: "deve ser um número ou um texto" },
  noValues: { en: "name at least one value", pt: "informe pelo menos um valor" },
  listNeedsIn: { en: "can't be a list; use $in", pt: "não pode ser uma lista; use $in" },
  noOperator: {
    en: "must be a value, or hold an operator",
    pt: "deve ser um valor ou conter um operador",
  },
  unknownOperator: (operators: string) => ({
    en: `is not an operator; use a dotted path, or one of ${operators}`,
    pt: `não é um operador; use um caminho com pontos ou um destes: ${operators}`,
  }),
} satisfies ErrorMessages;
