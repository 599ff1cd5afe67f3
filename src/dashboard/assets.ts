import { Hono } from "hono";
import { etag } from "hono/etag";
import { type Brand, brandOf } from "../platform/brand.js";
import type { AppEnv } from "../platform/http/context.js";
import { accentStyles } from "../platform/theme/accent.js";
import { SCRIPT } from "./script.js";
import { STYLES } from "./styles.js";

function icon({ color = "#3f46d4" }: Brand): string {
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<rect width="32" height="32" rx="7" fill="${color}"/>
<path d="M7 10h18v13H7zM7 10l9 8 9-8" fill="none" stroke="#fff" stroke-width="2" stroke-linejoin="round"/></svg>`;
}

const FILES: [name: string, type: string, text: (brand: Brand) => string][] = [
  ["styles.css", "text/css", ({ color }) => STYLES + (color ? accentStyles(color) : "")],
  ["script.js", "text/javascript", () => SCRIPT],
  ["icon.svg", "image/svg+xml", icon],
];

export const assets = new Hono<AppEnv>();

for (const [name, type, text] of FILES) {
  const headers = { "content-type": `${type}; charset=utf-8`, "cache-control": "max-age=300" };
  assets.get(`/${name}`, etag(), (c) => c.body(text(brandOf(c.env)), 200, headers));
}
