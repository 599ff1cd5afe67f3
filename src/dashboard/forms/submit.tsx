import type { Child } from "hono/jsx";
import { SESSION_LASTS } from "../../features/access/sign-ins.js";
import { doOnce, recallResult } from "../../features/idempotency/once.js";
import { sha256Hex } from "../../lib/bytes.js";
import { SecretPage, type ShownSecret } from "../components/secret-page.js";
import { errorsOf, explain, NeedsConsent, problemOf } from "../problems.js";
import { leaveReport } from "../report.js";
import type { Report } from "../ui.js";
import { plain, render, type Visit } from "../visit.js";
import { carryProblem, repeatProblem } from "./carried-problems.js";
import { asFirstSent, isRedraw, SUBMISSION, TENANT_STAMP, WAS_REFUSED } from "./own-fields.js";
import { sentValues } from "./read.js";

/** An action ends in a redirect, with a report of what really happened, or in a secret to show. */
export type FormResult = { to: string; report?: Report } | ShownSecret;

export function done(to: string, text: string, tone: Report["tone"] = "good"): FormResult {
  return { to, report: { text, tone } };
}

type Page = (c: Visit) => Child | Promise<Child>;
type Act = () => Promise<FormResult>;

async function digestOf(form: URLSearchParams): Promise<string> {
  return (isRedraw(form) && form.get(SUBMISSION)) || sha256Hex(JSON.stringify(asFirstSent(form)));
}

/** Two submissions are the same if they come from one showing of a page, with the same values. */
async function nameOfSubmission(c: Visit): Promise<unknown[] | undefined> {
  const { form, ui } = c.var;
  return ui.csrf && form.has("page") ? [ui.csrf, c.req.url, await digestOf(form)] : undefined;
}

/** Returns an idempotency key, for an operation that can keep one in its own transaction. */
export function formKey(c: Visit): string | undefined {
  const page = c.var.form.get("page");
  return page ? `page-${page.slice(0, 100)}` : undefined;
}

async function resultOf(c: Visit, act: Act): Promise<FormResult | undefined> {
  const name = await nameOfSubmission(c);
  if (isRedraw(c.var.form)) return name && recallResult(c.var.rt, name);
  if (!name) return act();
  return doOnce(c.var.rt, { name, keptFor: SESSION_LASTS, aboutTenant: () => c.var.tenantId }, act);
}

async function show(c: Visit, result: FormResult): Promise<Response> {
  if ("secret" in result) {
    const { form } = c.var;
    const tokens = [...form].filter(([name]) => ["csrf", "page", TENANT_STAMP].includes(name));
    const values = new URLSearchParams([...tokens, [SUBMISSION, await digestOf(form)]]);
    c.var.ui.sent = { method: "POST", values, errors: {} };
    return render(c, <SecretPage {...result} />);
  }
  if (result.report) leaveReport(plain(c), result.to, result.report);
  // A redirect keeps a reload from repeating the action.
  return c.redirect(result.to, 303);
}

async function showAgain(c: Visit, page: Page, error?: unknown): Promise<Response> {
  const problem = error === undefined ? undefined : problemOf(c, error);
  c.var.ui.sent = {
    method: c.req.method,
    values: sentValues(c),
    errors: problem ? errorsOf(c.var.ui, problem) : {},
    warning: problem instanceof NeedsConsent ? problem.warning : undefined,
  };
  return render(c, await page(c), problem?.status);
}

export interface FormHandler<Input> {
  page: Page;
  /** Reads and checks the form, and changes nothing. */
  read(): Input | Promise<Input>;
  act(input: Input): Promise<FormResult>;
}

/** Acts on a form, once. If that fails, its page comes back with what was typed and the errors beside it. */
export async function submit<Input>(
  c: Visit,
  { page, read, act }: FormHandler<Input>,
): Promise<Response> {
  let result: FormResult | undefined;
  if (!isRedraw(c.var.form)) c.var.form.delete(WAS_REFUSED);
  try {
    result = await resultOf(c, async () =>
      act(await read()).catch((error) => carryProblem(c, error)),
    );
    // The form is only being shown again, as in another language, and keeps its errors.
    if (!result && c.var.form.has(WAS_REFUSED)) {
      await read();
      repeatProblem(c);
    }
  } catch (error) {
    return showAgain(c, page, error);
  }
  return result ? show(c, result) : showAgain(c, page);
}

/** Acts once on a lone button, and reports a failure on the page `back`. */
export async function perform(c: Visit, back: string, act: Act): Promise<Response> {
  const result = await resultOf(c, act).catch((error) => {
    const problem = problemOf(c, error);
    if (problem.code === "not_found") throw problem;
    return done(back, explain(c.var.ui, problem), "bad");
  });
  return show(c, result ?? done(back, c.var.ui.t.forms.notDone, "warn"));
}

/** Renders a page that has a `QueryForm`. If `answer` throws, `page` shows the errors. */
export async function answerQuery(c: Visit, page: Page, answer: Page): Promise<Response> {
  try {
    return await showAgain(c, answer);
  } catch (error) {
    return showAgain(c, page, error);
  }
}
