import { DrizzleQueryError } from "drizzle-orm";
import { causeOf } from "./log.js";

export type FaultKind =
  "storage" | "resolver" | "secret" | "platform_limit" | "egress" | "dispatcher" | "archive";

/** A fault is a failure on Recado's side. It costs a receiver no attempt, and a caller may retry. */
export class Fault extends Error {
  constructor(
    readonly kind: FaultKind,
    cause: unknown,
    /** Names the binding of the database that failed, if that is known. */
    readonly database?: string,
  ) {
    super(`${kind} fault`, { cause });
  }
}

export function faultKindOf(error: unknown): FaultKind | null {
  if (error instanceof Fault) return error.kind;
  return error instanceof DrizzleQueryError ? "storage" : null;
}

export function databaseOf(error: unknown): string | undefined {
  const fault = error instanceof DrizzleQueryError ? error.cause : error;
  return fault instanceof Fault ? fault.database : undefined;
}

/** Matches what `fetch` throws at one of Cloudflare's own limits, before any server sees the request. */
const PLATFORM_LIMIT =
  /too many (subrequests|api requests)|subrequest depth limit|connection limit|exceeded (its )?(cpu|memory|resource)/i;

export function isPlatformLimit(error: unknown): boolean {
  return PLATFORM_LIMIT.test(causeOf(error));
}
