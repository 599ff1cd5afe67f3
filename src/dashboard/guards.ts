import type { MiddlewareHandler } from "hono";
import { Environment } from "../contract/common.js";
import { notFound } from "../contract/problem.js";
import { readText } from "../http/body.js";
import { runtimeOf } from "../http/context.js";
import { sha256Hex } from "../lib/bytes.js";
import { ADMIN, actorOf, openAccount } from "../operations/access.js";
import { listEndpoints } from "../operations/endpoints.js";
import { resumeSession } from "../operations/sign-ins.js";
import { sameToken } from "../security/tokens.js";
import { readSession, writePreference } from "./cookies.js";
import { withQuery } from "./ui.js";
import { type PageEnv, plain, Refusal, uiFor, type Visit } from "./visit.js";

type Guard = MiddlewareHandler<PageEnv>;

export const SIGN_IN = "/dashboard/sign-in";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

function isCrossSite(c: Visit): boolean {
  const { origin } = new URL(c.req.url);
  const site = c.req.header("sec-fetch-site") ?? "same-origin";
  return site !== "same-origin" || (c.req.header("origin") ?? origin) !== origin;
}

/** Every page: sets its headers, finds who is signed in, and reads a form from this site only. */
export const openVisit: Guard = async (c, next) => {
  for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
  c.set("ui", uiFor(c, null, ""));
  const preference = (["lang", "theme"] as const).find((name) => c.req.query(name));
  if (preference) {
    writePreference(plain(c), preference, c.req.query(preference) ?? "");
    return c.redirect(withQuery(c.var.ui.here, { [preference]: undefined }), 303);
  }

  const rt = await runtimeOf(plain(c));
  const token = readSession(plain(c));
  const caller = token ? await resumeSession(rt, token) : null;
  if (caller) rt.actor = actorOf(caller);
  c.set("rt", rt);
  c.set("caller", caller);
  if (caller) c.set("ui", uiFor(c, caller, await sha256Hex(`csrf ${token}`)));
  if (c.req.method === "POST") {
    if (isCrossSite(c)) throw new Refusal("forbidden", c.var.ui.t.problem.expired);
    c.set("form", new URLSearchParams(await readText(c.req.raw)));
  }
  return next();
};

export const signedIn: Guard = async (c, next) => {
  const { caller, ui, form } = c.var;
  if (!caller) return c.redirect(SIGN_IN, 303);
  if (c.req.method === "POST" && !(await sameToken(form.get("csrf") ?? "", ui.csrf))) {
    throw new Refusal("forbidden", ui.t.problem.expired);
  }
  return next();
};

export const operatorOnly: Guard = (c, next) => {
  if (c.var.caller !== ADMIN) throw notFound("page");
  return next();
};

export const writerOnly: Guard = (c, next) => {
  if (c.var.ui.role === "reader") throw new Refusal("forbidden", c.var.ui.t.problem.readOnly);
  return next();
};

/** A tenant's pages. Its id and environment are in the path, so two tabs never mix them up. */
export const openPlace: Guard = async (c, next) => {
  const { rt, caller, ui } = c.var;
  const [tenant, environment] = [c.req.param("tenant"), c.req.param("environment")];
  const isOwn = caller?.tenant?.id === tenant && caller?.environment === environment;
  if (!caller || !(isOwn || caller === ADMIN) || !Environment.safeParse(environment).success) {
    throw notFound("page");
  }
  const account = await openAccount(rt, caller, { tenant, environment });
  c.set("account", account);
  c.set("tenantId", account.tenantId);
  ui.place = {
    tenantId: account.tenantId,
    name: account.tenant.name ?? account.tenantId,
    environment: account.environment,
    profile: account.tenant.profile,
    endpoints: (await listEndpoints(account, { limit: 100 })).data,
  };
  return c.req.method === "POST" ? writerOnly(c, next) : next();
};
