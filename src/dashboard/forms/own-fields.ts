import { PREFERENCES } from "../cookies.js";

/* The fields that the dashboard itself adds to a form. */

/** When the tenant of the page was made, which tells it from a later one with its id. */
export const TENANT_STAMP = "tenant_created_at";

/** A form that shows errors has this. See carried-refusals.ts for its value. */
export const WAS_REFUSED = "was_refused";

/** A held form may bring a key to sign in with, and a name for the audit. */
export const RESUME_KEY = "resume_key";
export const RESUME_NAME = "resume_name";

/** With one of these a form is sent only to be shown again: after signing in, or in another language or theme. */
const REDRAW_FIELDS: string[] = ["redraw", RESUME_KEY, RESUME_NAME, ...PREFERENCES];

export function isRedraw(form: URLSearchParams): boolean {
  return REDRAW_FIELDS.some((name) => form.has(name));
}

/** A form's values, without what sending it again has added. */
export function asFirstSent(values: URLSearchParams): [string, string][] {
  return [...values].filter(([name]) => !REDRAW_FIELDS.includes(name) && name !== WAS_REFUSED);
}
