import { SECOND } from "./time.js";

const SECONDS = /^\d+(\.\d+)?$/;
/** RFC 9110 has three forms of date, all in UTC. `Date.parse` alone would read "40.5" as May 2040. */
const HTTP_DATE = /^([a-z]{3,9},? [\w -]+ \d\d:\d\d:\d\d(?: \d{4})?)(?: GMT| UTC| \+0000)?$/i;

/** Returns the milliseconds that a `Retry-After` header asks for, or null if it says nothing usable. */
export function retryAfterMs(header: string | null | undefined, now: number): number | null {
  if (!header) return null;
  if (SECONDS.test(header)) return Math.ceil(Number(header)) * SECOND;
  const [, date] = HTTP_DATE.exec(header) ?? [];
  const time = date ? Date.parse(`${date} GMT`) : Number.NaN;
  return Number.isNaN(time) ? null : Math.max(time - now, 0);
}
