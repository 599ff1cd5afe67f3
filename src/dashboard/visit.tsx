import type { Context } from "hono";
import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Endpoint } from "../contract/endpoints.js";
import { notFound, Problem, type ProblemCode } from "../contract/problem.js";
import { Locale } from "../contract/tenants.js";
import { type AppContext, type AppEnv, reportError } from "../http/context.js";
import { ADMIN, type Caller, hasScope } from "../operations/access.js";
import type { Runtime, TenantContext } from "../operations/context.js";
import { readPreference } from "./cookies.js";
import { Format, zoneOrUtc } from "./format.js";
import { homeOf, THEMES, type Ui, UiContext } from "./ui.js";
import { en, type Words } from "./words/en.js";
import { ptBR } from "./words/pt-br.js";

/** The guards in `guards.ts` set these: `account` for a tenant's pages, and `form` for a POST. */
export interface PageEnv extends AppEnv {
  Variables: AppEnv["Variables"] & {
    rt: Runtime;
    caller: Caller | null;
    ui: Ui;
    account: TenantContext;
    form: URLSearchParams;
  };
}

export type Visit = Context<PageEnv>;

/** For the helpers that the dashboard shares with the API. */
export function plain(c: Visit): AppContext {
  return c as unknown as AppContext;
}

/** A refusal that is already in the reader's language. */
export class Refusal extends Problem {}

export function refuseField(
  field: string,
  detail: string,
  code: ProblemCode = "invalid_request",
): Refusal {
  return new Refusal(code, detail, [{ field, detail }]);
}

const WORDS: Record<Locale, Words> = { en, "pt-BR": ptBR };

export function uiFor(c: Visit, caller: Caller | null, csrf: string): Ui {
  const browser = c.req.header("accept-language")?.startsWith("pt") ? "pt-BR" : "en";
  const usual = caller?.tenant?.locale === "pt-BR" ? "pt-BR" : browser;
  const locale = Locale.safeParse(readPreference(plain(c), "lang")).data ?? usual;
  const canWrite = caller && hasScope(caller, "webhooks:write");
  return {
    t: WORDS[locale],
    format: new Format(locale, zoneOrUtc(readPreference(plain(c), "zone"))),
    locale,
    theme: THEMES.find((theme) => theme === readPreference(plain(c), "theme")) ?? "auto",
    here: new URL(c.req.method === "POST" ? "/dashboard" : c.req.url, c.req.url),
    role: !caller ? "visitor" : caller === ADMIN ? "operator" : canWrite ? "merchant" : "reader",
    csrf,
  };
}

export function render(
  c: Visit,
  page: Child,
  status: ContentfulStatusCode = 200,
): Response | Promise<Response> {
  return c.html(
    <UiContext.Provider value={c.var.ui}>
      {raw("<!doctype html>")}
      {page}
    </UiContext.Provider>,
    status,
  );
}

/** After a change, so that reloading doesn't repeat it. */
export function redirectDone(c: Visit, path: string, done: keyof Words["done"]): Response {
  return c.redirect(`${path}${path.includes("?") ? "&" : "?"}done=${done}`, 303);
}

export function explain(t: Words, problem: Problem): string {
  if (problem instanceof Refusal) return problem.message;
  if (problem.code === "not_found") return t.problem.notFound;
  return t.problem.byCode[problem.code] ?? problem.message;
}

function errorsOf(t: Words, problem: Problem): Record<string, string> {
  if (problem.errors.length === 0) return { "": explain(t, problem) };
  const entries = problem.errors.map(({ field, detail }) => {
    const [name = "", part] = field.replace(/\[\d+\]/, "").split(/\.(.*)/);
    const sentence = part
      ? `${part}: ${detail}.`
      : `${detail.charAt(0).toUpperCase()}${detail.slice(1)}.`;
    return [name, problem instanceof Refusal ? detail : (t.problem.byField[name] ?? sentence)];
  });
  return Object.fromEntries(entries);
}

/** Acts on a form. If that fails, `page` comes back with what was typed and the errors beside it. */
export async function submit(
  c: Visit,
  page: () => Child | Promise<Child>,
  act: () => Promise<Response>,
  values = c.var.form,
): Promise<Response> {
  try {
    return await act();
  } catch (error) {
    const problem = reportError(plain(c), error);
    c.var.ui.sent = { values, errors: errorsOf(c.var.ui.t, problem) };
    return render(c, await page(), problem.status);
  }
}

/** A form field without the spaces around it, or undefined if it is empty. */
export function field(c: Visit, name: string): string | undefined {
  return c.var.form.get(name)?.trim() || undefined;
}

export function numberField(c: Visit, name: string): number | undefined {
  const text = field(c, name);
  return text === undefined ? undefined : Number(text);
}

export interface VisitedEndpoint {
  endpoint: Endpoint;
  /** Of the endpoint's own page. */
  path: string;
}

/** The endpoint that the URL names. */
export function visitedEndpoint(c: Visit): VisitedEndpoint {
  const endpoint = c.var.ui.place?.endpoints.find(({ id }) => id === c.req.param("id"));
  if (!endpoint) throw notFound("endpoint");
  return { endpoint, path: `${homeOf(c.var.account)}/endpoints/${endpoint.id}` };
}
