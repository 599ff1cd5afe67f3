import { DrizzleQueryError } from "drizzle-orm";

export type FaultKind = "storage" | "resolver" | "secret" | "platform_limit" | "dispatcher";

/** Something on Recado's side failed. It costs a receiver no attempt, and a caller may retry. */
export class Fault extends Error {
  constructor(
    readonly kind: FaultKind,
    cause: unknown,
  ) {
    super(`${kind} fault`, { cause });
  }
}

export function faultKindOf(error: unknown): FaultKind | null {
  if (error instanceof Fault) return error.kind;
  return error instanceof DrizzleQueryError ? "storage" : null;
}
