import { PREFERENCES } from "../cookies.js";

/* These are the fields that the dashboard itself adds to a form. */

/** This field holds the tenant's creation time, which tells it from a later tenant with the same id. */
export const TENANT_STAMP = "tenant_created_at";

/** A form that shows errors has this field. See carried-problems.ts for its value. */
export const WAS_REFUSED = "was_refused";

/** The page with a new secret sends this digest in place of the form's values, which may hold credentials. */
export const SUBMISSION = "submission";

/** A `HeldForm` may bring a key to sign in with, and a name for the audit log. */
export const RESUME_KEY = "resume_key";
export const RESUME_NAME = "resume_name";

/** A form with one of these is only shown again: after signing in, or in another language or theme. */
const REDRAW_FIELDS: string[] = ["redraw", RESUME_KEY, RESUME_NAME, ...PREFERENCES];

export function isRedraw(form: URLSearchParams): boolean {
  return REDRAW_FIELDS.some((name) => form.has(name));
}

/** Returns a form's values, without the fields that sending it again has added. */
export function asFirstSent(values: URLSearchParams): [string, string][] {
  return [...values].filter(([name]) => !REDRAW_FIELDS.includes(name) && name !== WAS_REFUSED);
}
