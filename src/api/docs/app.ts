import { Hono } from "hono";
import { etag } from "hono/etag";
import { publicUrl } from "../../platform/env.js";
import type { AppContext, AppEnv } from "../../platform/http/context.js";
import { SCRIPT, STYLES } from "./assets.js";
import { Reference } from "./page.js";

const POLICY =
  "default-src 'none'; style-src 'self'; script-src 'self'; base-uri 'none'; form-action 'none'";

/** The error about a bad PUBLIC_URL links to this page, so the page must do without it. */
function baseOf(c: AppContext): string {
  return URL.canParse(c.env.PUBLIC_URL ?? "")
    ? publicUrl(c.env, c.req.raw)
    : new URL(c.req.url).origin;
}

/** The page is long and needs no key, so each isolate caches the last one that it rendered. */
let cached: { base: string; html: string } | undefined;

export const reference = new Hono<AppEnv>().get("/", (c) => {
  const base = baseOf(c);
  if (cached?.base !== base) cached = { base, html: String(Reference({ base })) };
  return c.html(cached.html, 200, { "content-security-policy": POLICY });
});

for (const [name, type, text] of [
  ["styles.css", "text/css", STYLES],
  ["script.js", "text/javascript", SCRIPT],
] as const) {
  const headers = { "content-type": `${type}; charset=utf-8`, "cache-control": "no-cache" };
  reference.get(`/${name}`, etag(), (c) => c.body(text, 200, headers));
}
