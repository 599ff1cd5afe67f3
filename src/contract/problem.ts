import type { FieldError, ProblemBody } from "./common.js";

/** Every error code, with its status and title. */
export const PROBLEMS = {
  invalid_json: [400, "The body is not valid JSON"],
  invalid_request: [400, "The request is not valid"],
  cursor_expired: [400, "The cursor is unknown or has expired"],
  unauthorized: [401, "A valid key is required"],
  forbidden: [403, "This key may not do that"],
  not_found: [404, "Not found"],
  conflict: [409, "The request conflicts with the current state"],
  idempotency_conflict: [409, "The key or id belongs to another event"],
  event_withdrawn: [409, "The event was withdrawn"],
  limit_reached: [409, "A limit was reached"],
  payload_too_large: [413, "The request is too large"],
  unsupported_media_type: [415, "The body must be JSON"],
  url_not_allowed: [422, "Recado does not send to this URL"],
  schema_mismatch: [422, "The data does not fit its type's schema"],
  rate_limited: [429, "Too many requests"],
  internal_error: [500, "Recado failed"],
  not_configured: [503, "Recado is not configured"],
  storage_unavailable: [503, "The database did not answer"],
  storage_full: [503, "The database is full"],
  tenant_moving: [503, "The tenant is being moved to another database"],
  resolver_unavailable: [503, "The DNS resolver did not answer"],
  secret_unavailable: [503, "A stored secret can't be decrypted"],
  dispatcher_unavailable: [503, "The endpoint's dispatcher did not answer"],
} as const;

export type ProblemCode = keyof typeof PROBLEMS;

/** An error that is the caller's to read. */
export class Problem extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly errors: FieldError[] = [],
    /** The items of a batch that were stored before it failed. */
    readonly stored?: ProblemBody["stored"],
  ) {
    super(detail);
  }

  get status(): (typeof PROBLEMS)[ProblemCode][0] | 410 {
    return PROBLEMS[this.code][0];
  }

  /** Seconds until a retry is worth making, where one is. */
  get retryAfter(): number | null {
    return this.status === 429 || this.code === "storage_full"
      ? 60
      : this.status === 503
        ? 2
        : null;
  }
}

/** The first few errors in one line. `say` words the count of the rest. */
export function summarize(errors: FieldError[], say = (text: string): string => text): string {
  const shown = errors.slice(0, 5).map(({ field, detail }) => `${field}: ${detail}`);
  if (errors.length > shown.length) shown.push(say(`and ${errors.length - shown.length} more`));
  return shown.join("; ");
}

export function fieldsProblem(code: ProblemCode, errors: FieldError[]): Problem {
  return new Problem(code, summarize(errors), errors);
}

export function fieldProblem(code: ProblemCode, field: string, detail: string): Problem {
  return fieldsProblem(code, [{ field, detail }]);
}

export class NotFound extends Problem {
  constructor(readonly what: string) {
    super("not_found", `No such ${what}. Check the id, the tenant and the environment.`);
  }
}

export function notFound(what: string): Problem {
  return new NotFound(what);
}

/** The answer to reading a withdrawn event. Acting on one has the same code, as a 409. */
export class EventGone extends Problem {
  constructor() {
    super("event_withdrawn", "This event was withdrawn, and its data is erased.");
  }

  override get status(): 410 {
    return 410;
  }
}
