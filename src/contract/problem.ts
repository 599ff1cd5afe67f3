import { endOfUtcDay, SECOND } from "../lib/time.js";
import type { FieldError, ProblemBody } from "./common.js";
import { PORTUGUESE_BY_CODE } from "./messages/codes.js";
import { say } from "./messages/index.js";
import type { ErrorMessage } from "./messages/message.js";
import type { Thing } from "./messages/requests.js";
import type { Locale } from "./tenants.js";

/** The code that makes a problem needs its message too, and takes both from this file. */
export { say };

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
  unknown_event_type: [422, "The event type is not in the catalog"],
  quota_exceeded: [429, "The tenant has used up the day's quota of events"],
  rate_limited: [429, "Too many requests"],
  internal_error: [500, "Recado failed"],
  segment_unreadable: [500, "A segment of the archive is missing or damaged"],
  not_configured: [503, "Recado is not configured"],
  storage_unavailable: [503, "The database did not answer"],
  storage_full: [503, "The database is full"],
  tenant_moving: [503, "The tenant is being moved to another database"],
  resolver_unavailable: [503, "The DNS resolver did not answer"],
  secret_unavailable: [503, "A stored secret can't be decrypted"],
  archive_unavailable: [503, "The archive did not answer"],
  dispatcher_unavailable: [503, "The endpoint's dispatcher did not answer"],
} as const;

export type ProblemCode = keyof typeof PROBLEMS;

/** A field's error before it is worded. */
export type BadField = Omit<FieldError, "detail"> & { detail: ErrorMessage };

/** The API's English, or plain words in a reader's language. */
type Wording = "api" | Locale;

function word({ en, plain, pt }: ErrorMessage, wording: Wording, code: ProblemCode): string {
  if (wording === "pt-BR") return pt ?? PORTUGUESE_BY_CODE[code];
  return wording === "en" ? (plain ?? en) : en;
}

/** An error that is the caller's to read. */
export class Problem extends Error {
  constructor(
    readonly code: ProblemCode,
    readonly detail: ErrorMessage,
    readonly errors: BadField[] = [],
    /** The items of a batch that were stored before it failed. */
    readonly stored?: ProblemBody["stored"],
  ) {
    super(detail.en);
  }

  worded(wording: Wording): { detail: string; errors: FieldError[] } {
    const text = (message: ErrorMessage): string => word(message, wording, this.code);
    const errors = this.errors.map((error) => ({ ...error, detail: text(error.detail) }));
    return { detail: text(this.detail), errors };
  }

  get status(): (typeof PROBLEMS)[ProblemCode][0] | 410 {
    return PROBLEMS[this.code][0];
  }

  /** Seconds until a retry is worth making, where one is. */
  get retryAfter(): number | null {
    const now = Date.now();
    if (this.code === "quota_exceeded") return Math.ceil((endOfUtcDay(now) - now) / SECOND);
    if (this.status === 429 || this.code === "storage_full") return 60;
    return this.status === 503 ? 2 : null;
  }
}

/** The problem's detail is the first few errors in one line. */
export function fieldsProblem(code: ProblemCode, errors: BadField[]): Problem {
  const summary = (wording: Wording): string => {
    const text = (message: ErrorMessage): string => word(message, wording, code);
    const shown = errors.slice(0, 5).map(({ field, detail }) => `${field}: ${text(detail)}`);
    if (errors.length > shown.length) shown.push(text(say.andMore(errors.length - shown.length)));
    return shown.join("; ");
  };
  const detail = { en: summary("api"), plain: summary("en"), pt: summary("pt-BR") };
  return new Problem(code, detail, errors);
}

export function fieldProblem(code: ProblemCode, field: string, detail: ErrorMessage): Problem {
  return fieldsProblem(code, [{ field, detail }]);
}

export class NotFound extends Problem {
  constructor(readonly what: Thing) {
    super("not_found", say.noSuch(what));
  }
}

export function notFound(what: Thing): Problem {
  return new NotFound(what);
}

/** The answer to reading a withdrawn event. Acting on one has the same code, as a 409. */
export class EventGone extends Problem {
  constructor() {
    super("event_withdrawn", say.eventWithdrawn);
  }

  override get status(): 410 {
    return 410;
  }
}
