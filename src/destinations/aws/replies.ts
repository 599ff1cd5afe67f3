import type { AttemptError } from "../../contract/deliveries.js";
import type { EventResult, Reading, Reply } from "../destination.js";
import { requestedWaits } from "../waits.js";
import {
  describeError,
  errorIn,
  isAboutSize,
  isThrottling,
  mayBeOfOneEvent,
  type ServiceError,
} from "./errors.js";

/** An entry is what a successful reply says of one event: the id that it was given, or why it was refused. */
type Entry = { accepted: object | null } | ServiceError;
/** An event that has no entry here is not confirmed. */
export type Entries = (Entry | undefined)[];

/** AWS names no wait when it throttles, and its quotas are by the second. */
const USUAL_RETRY_AFTER = "5";
const TOO_MANY_REQUESTS = 429;
const CONTENT_TOO_LARGE = 413;

/** Another server than the service may answer 200 to anything, and that must not count as delivered. */
const UNCONFIRMED: EventResult = {
  error: "rejected",
  detail: "the answer does not say that the service took the event; check the URL",
  response: null,
};

/** The reply's body is never kept, since an error may quote the request's headers or its other events. */
function failure(error: AttemptError, cause: ServiceError | null): EventResult {
  return { error, detail: cause ? describeError(cause) : undefined, response: null };
}

const tooLarge = (cause: ServiceError | null): EventResult => ({
  ...failure("too_large", cause),
  next: "give_up",
});

function resultOfEntry(entry: Entry | undefined): EventResult {
  if (!entry) return UNCONFIRMED;
  if ("accepted" in entry)
    return { error: null, response: entry.accepted && JSON.stringify(entry.accepted) };
  return isAboutSize(entry) ? tooLarge(entry) : failure("rejected", entry);
}

function resultOfRefusal(
  error: AttemptError,
  status: number | null,
  cause: ServiceError | null,
  itemCount: number,
): EventResult {
  const isTooLarge = status === CONTENT_TOO_LARGE || (cause !== null && isAboutSize(cause));
  if (itemCount === 1) return isTooLarge ? tooLarge(cause) : failure(error, cause);
  if (!isTooLarge && !(cause && mayBeOfOneEvent(cause))) return failure(error, cause);
  // The message may quote that one event, and withdrawing it wouldn't erase this from the others.
  return { ...failure(error, cause && { ...cause, message: "" }), next: "split" };
}

export function readAwsReply(
  reply: Reply,
  entries: Entries,
  itemCount: number,
  now: number,
): Reading {
  const { error, statusCode } = reply;
  const cause = error && errorIn(reply.body ?? "");
  const isThrottled =
    statusCode === TOO_MANY_REQUESTS ||
    [cause, ...entries].some((each) => each && "code" in each && isThrottling(each));
  const retryAfter = reply.retryAfter ?? USUAL_RETRY_AFTER;
  return {
    results: error
      ? Array(itemCount).fill(resultOfRefusal(error, statusCode, cause, itemCount))
      : Array.from({ length: itemCount }, (_, index) => resultOfEntry(entries[index])),
    // Throttling comes as a 400, a 403 or a 503, or within a 200. It means what a 429 does.
    ...requestedWaits(isThrottled ? { statusCode: TOO_MANY_REQUESTS, retryAfter } : reply, now),
    // A queue or a bucket that is gone can be made again under its name, so the retries go on.
    disableAs: null,
  };
}
