import type { FieldError, ProblemBody } from "../contract/common.js";

/** An answer that is not a success, or no answer at all. */
export class RecadoError extends Error {
  override readonly name = "RecadoError";
  /** Null if no response came. */
  readonly status: number | null;
  /** The API's error code, or else `network_error` or `unexpected_response`. */
  readonly code: string;
  readonly errors: FieldError[];
  /** The events that were stored though the call failed: by `publishMany`, or a batch over several shards. */
  readonly stored: { index: number; id: string }[];
  /** The places of the events that `publishMany` sent without learning whether they were stored. */
  readonly unconfirmed: number[];
  readonly requestId: string | undefined;

  constructor(
    problem: Partial<ProblemBody> &
      Pick<ProblemBody, "code" | "detail"> & { unconfirmed?: number[] },
    cause?: unknown,
  ) {
    super(problem.detail, { cause });
    this.status = problem.status ?? null;
    this.code = problem.code;
    this.errors = problem.errors ?? [];
    this.stored = problem.stored ?? [];
    this.unconfirmed = problem.unconfirmed ?? [];
    this.requestId = problem.request_id;
  }

  /** The call got no answer or a 5xx, so it may have been carried out. */
  get isUncertain(): boolean {
    return this.status === null || this.status >= 500;
  }
}
