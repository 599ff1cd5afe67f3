import type { AppContext } from "../platform/http/context.js";
import { readCookie, writeCookie } from "./cookies.js";
import type { Report } from "./ui.js";

/* What an action did travels to the next page in a cookie, not in its URL, so that it shows once. */

const TONES = ["good", "warn", "bad"] as const;
/** This many characters still fit in a cookie once they are escaped. */
const MAX_LENGTH = 400;

export function leaveReport(c: AppContext, to: string, { text, tone }: Report): void {
  const path = new URL(to, c.req.url).pathname;
  const fields = { path, tone, text: text.slice(0, MAX_LENGTH) };
  writeCookie(c, "report", JSON.stringify(fields));
}

/** Only the page that a report was left for takes it, since other tabs may load in between. */
export function takeReport(c: AppContext): Report | undefined {
  let left: Partial<Report & { path: string }> | null = null;
  try {
    left = JSON.parse(readCookie(c, "report") ?? "null");
  } catch {
    // A cookie that the browser cut short is ignored.
  }
  if (left?.path !== new URL(c.req.url).pathname) return undefined;
  writeCookie(c, "report", null);
  return { text: String(left.text), tone: TONES.find((tone) => tone === left.tone) ?? "warn" };
}
