import type { Child } from "hono/jsx";
import { SESSION_LASTS } from "../../features/access/sign-ins.js";
import { doOnce, recallResult } from "../../features/idempotency/once.js";
import { SecretPage, type ShownSecret } from "../components/secret-page.js";
import { errorsOf, explain, NeedsConsent, problemOf } from "../problems.js";
import { leaveReport } from "../report.js";
import type { Report } from "../ui.js";
import { plain, render, type Visit } from "../visit.js";
import { carryRefusal, repeatRefusal } from "./carried-refusals.js";
import { asFirstSent, isRedraw, WAS_REFUSED } from "./own-fields.js";
import { sentValues } from "./read.js";

/** What an action came to: a page to go to, with what really happened, or a secret to show. */
export type FormResult = { to: string; report?: Report } | ShownSecret;

export function done(to: string, text: string, tone: Report["tone"] = "good"): FormResult {
  return { to, report: { text, tone } };
}

type Page = (c: Visit) => Child | Promise<Child>;
type Act = () => Promise<FormResult>;

/** Two sendings are the same if they come from one showing of a page, with the same values. */
function nameOfSending(c: Visit): unknown[] | undefined {
  const { form, ui } = c.var;
  return ui.csrf && form.has("page") ? [ui.csrf, c.req.url, asFirstSent(form)] : undefined;
}

/** For an operation that can keep an idempotency key in its own transaction. */
export function formKey(c: Visit): string | undefined {
  const page = c.var.form.get("page");
  return page ? `page-${page.slice(0, 100)}` : undefined;
}

async function outcomeOf(c: Visit, act: Act): Promise<FormResult | undefined> {
  const name = nameOfSending(c);
  if (isRedraw(c.var.form)) return name && recallResult(c.var.rt, name);
  if (!name) return act();
  return doOnce(c.var.rt, { name, keptFor: SESSION_LASTS, aboutTenant: () => c.var.tenantId }, act);
}

function show(c: Visit, outcome: FormResult): Response | Promise<Response> {
  if ("secret" in outcome) {
    c.var.ui.sent = { method: "POST", values: c.var.form, errors: {} };
    return render(c, <SecretPage {...outcome} />);
  }
  if (outcome.report) leaveReport(plain(c), outcome.to, outcome.report);
  // A redirect keeps a reload from repeating the action.
  return c.redirect(outcome.to, 303);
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

interface FormHandler<Input> {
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
  let outcome: FormResult | undefined;
  if (!isRedraw(c.var.form)) c.var.form.delete(WAS_REFUSED);
  try {
    outcome = await outcomeOf(c, async () =>
      act(await read()).catch((error) => carryRefusal(c, error)),
    );
    // It is only being shown again, as in another language, and keeps its errors.
    if (!outcome && c.var.form.has(WAS_REFUSED)) {
      await read();
      repeatRefusal(c);
    }
  } catch (error) {
    return showAgain(c, page, error);
  }
  return outcome ? show(c, outcome) : showAgain(c, page);
}

/** The same for a lone button, whose failure is reported on the page `back`. */
export async function perform(c: Visit, back: string, act: Act): Promise<Response> {
  const outcome = await outcomeOf(c, act).catch((error) => {
    const problem = problemOf(c, error);
    if (problem.code === "not_found") throw problem;
    return done(back, explain(c.var.ui, problem), "bad");
  });
  return show(c, outcome ?? done(back, c.var.ui.t.forms.notDone, "warn"));
}

/** For a page with a `QueryForm`. If `answer` refuses the query, `page` shows the errors. */
export async function answerQuery(c: Visit, page: Page, answer: Page): Promise<Response> {
  try {
    return await showAgain(c, answer);
  } catch (error) {
    return showAgain(c, page, error);
  }
}
