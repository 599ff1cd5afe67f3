import type { AttemptError } from "../contract/deliveries.js";
import { KEPT_RESPONSE_BYTES, MAX_ANSWER_BYTES } from "../contract/limits.js";
import type { Reply } from "../destinations/destination.js";
import type { Waits } from "../destinations/waits.js";
import { utf8 } from "../lib/bytes.js";
import { Fault, isPlatformLimit } from "../lib/fault.js";
import { causeOf } from "../lib/log.js";
import { SECOND } from "../lib/time.js";
import { requireEgress } from "../platform/egress.js";
import type { Env } from "../platform/env.js";
import type { PreparedRequest } from "../platform/objects.js";
import { Watchdog } from "./watchdog.js";

/** Where the status has already decided the outcome, a slow response body gets only this long. */
const BODY_TIMEOUT = SECOND;

/** In production, Cloudflare reports network failures as responses. */
const NETWORK_STATUSES: Record<number, AttemptError> = {
  520: "connection",
  521: "connection",
  522: "connection",
  523: "connection",
  524: "timeout",
  525: "connection",
  526: "connection",
  530: "dns",
};

function errorOf(status: number): AttemptError | null {
  if (status >= 200 && status < 300) return null;
  return status >= 300 && status < 400 ? "redirect" : (NETWORK_STATUSES[status] ?? "http_status");
}

function decoderFor({ headers }: Response): TextDecoder {
  const [, charset] = /;\s*charset="?([\w.:-]+)/i.exec(headers.get("content-type") ?? "") ?? [];
  try {
    return new TextDecoder(charset);
  } catch {
    // A receiver may name a charset that doesn't exist, and its attempt still counts.
    return new TextDecoder();
  }
}

/** Reads the start of a body, as text of at most `maxBytes`. The rest is never read. */
async function readPrefix(
  response: Response,
  maxBytes: number,
  timeoutMs: number,
): Promise<string> {
  if (response.headers.get("content-length") === "0" || !response.body) return "";
  const reader = response.body.getReader();
  const cancel = (): void => void reader.cancel().catch(() => {});
  const timer = setTimeout(cancel, timeoutMs);
  const decoder = decoderFor(response);
  let text = "";
  try {
    while (text.length < maxBytes) {
      const { done, value } = await reader.read();
      if (done) break;
      text += decoder.decode(value.subarray(0, maxBytes * 4), { stream: true });
    }
    if (text.length >= maxBytes) cancel();
  } catch {
    // A body that breaks off changes nothing: what came is kept.
  } finally {
    clearTimeout(timer);
  }
  const kept = utf8(text + decoder.decode()).subarray(0, maxBytes);
  // Streaming holds back a character that the cut has split.
  return new TextDecoder().decode(kept, { stream: true });
}

/** Says why an attempt ends with no request to its receiver. */
export interface Unsent {
  error: AttemptError;
  reason: string;
  /** A token server may ask for these. */
  waits?: Waits;
}

export function noResponse(error: AttemptError, detail: string, durationMs = 0): Reply {
  return { statusCode: null, error, detail, body: null, retryAfter: null, durationMs };
}

async function makeRequest(
  prepared: PreparedRequest,
  egress: Fetcher | null,
  watchdog: Watchdog,
): Promise<Reply> {
  const { method, url, headers, body } = prepared;
  const startedAt = Date.now();
  const elapsed = (): number => Math.max(0, Date.now() - startedAt);
  const { signal } = watchdog;
  watchdog.start(startedAt);
  try {
    const init = { method, headers, body, redirect: "manual", signal };
    const response = await (egress ? egress.fetch(url, init) : fetch(url, init));
    const durationMs = elapsed();
    const statusCode = response.status;
    const error = errorOf(statusCode);
    const retryAfter = error && response.headers.get("retry-after");
    const instruction = response.headers.get("webhook-delivery")?.toLowerCase();
    const answer = await (prepared.readsWholeAnswer
      ? readPrefix(response, MAX_ANSWER_BYTES, prepared.timeoutMs - durationMs)
      : readPrefix(response, KEPT_RESPONSE_BYTES, BODY_TIMEOUT));
    return { statusCode, error, body: answer, retryAfter, instruction, durationMs };
  } catch (error) {
    if (signal.aborted) {
      return noResponse(
        "timeout",
        `no response within ${watchdog.timeoutMs / SECOND} s`,
        elapsed(),
      );
    }
    const cause = causeOf(error).slice(0, 200);
    if (isPlatformLimit(error)) throw new Fault("platform_limit", error);
    const isDns = /\bdns\b|getaddrinfo|ENOTFOUND/i.test(cause);
    return noResponse(isDns ? "dns" : "connection", cause, elapsed());
  } finally {
    watchdog.finish();
  }
}

/** Makes one endpoint's requests. */
export class Sender {
  #watchdogs: Watchdog[] = [];

  constructor(private readonly env: Env) {}

  /**
   * The request starts before this function returns. Whatever the receiver or the network does is
   * a reply, and only a limit of Cloudflare's or a missing binding is thrown.
   */
  send(request: PreparedRequest): Promise<Reply> {
    const egress = request.egress ? requireEgress(this.env, request.egress) : null;
    const { timeoutMs } = request;
    const free = this.#watchdogs.find((timer) => timer.isReusable && timer.timeoutMs === timeoutMs);
    const watchdog = free ?? new Watchdog(timeoutMs);
    if (!free) this.#watchdogs.push(watchdog);
    return makeRequest(request, egress, watchdog);
  }

  /** Stops the idle watchdogs, since a pending timer would keep the object in memory, and billed. */
  clearIdleTimers(): void {
    for (const watchdog of this.#watchdogs) if (!watchdog.isWatching) watchdog.stop();
    this.#watchdogs = this.#watchdogs.filter((watchdog) => watchdog.isWatching);
  }
}
