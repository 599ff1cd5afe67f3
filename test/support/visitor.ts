import { env } from "cloudflare:workers";
import { expect } from "vitest";
import { send } from "./api.js";

/** A browser without scripts: it keeps cookies, and sends forms as its own pages would. */
export function visitor(headers = {}) {
  const cookies = new Map();
  const request = async (path, init = {}) => {
    const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
    const response = await send(path, {
      ...init,
      headers: { cookie, ...headers, ...init.headers },
    });
    for (const line of response.headers.getSetCookie())
      cookies.set(...line.split(";")[0].split("="));
    return { ...response, location: response.headers.get("location") };
  };
  const self = {
    csrf: "",
    cookies,
    request,
    async get(path) {
      const response = await request(path);
      self.csrf = /name="csrf" value="(\w+)"/.exec(response.text)?.[1] ?? self.csrf;
      return response.location ? self.get(response.location) : { ...response, path };
    },
    post: (path, fields = {}, extra = {}) =>
      request(path, {
        method: "POST",
        body: new URLSearchParams({ csrf: self.csrf, ...fields }),
        headers: { origin: "https://recado.test", ...extra },
      }),
  };
  return self;
}

export async function signedIn(key, headers) {
  const browser = visitor(headers);
  const { location, text } = await browser.post("/dashboard/sign-in", { key });
  expect(location, text).toBe("/dashboard");
  return Object.assign(browser, { home: (await browser.get(location)).path });
}

export async function linkFor(api, body) {
  return new URL((await api.post("/v1/portal-links", body)).url).pathname;
}

/** The text that a browser would show for some HTML. */
export const shown = (html) =>
  html
    .replace(/<[^>]*>/g, "")
    .replace(
      /&(quot|#39|lt|gt|amp);/g,
      (_, name) => ({ quot: '"', "#39": "'", lt: "<", gt: ">", amp: "&" })[name],
    );

const main = (html) => /<main.*<\/main>/s.exec(html)[0];

/** The text of each row of a page's tables. */
export const rowsOf = (html) =>
  (
    html
      .match(/<tbody>.*?<\/tbody>/gs)
      ?.join("")
      .match(/<tr>.*?<\/tr>/gs) ?? []
  ).map(shown);

/** Reads the pages under one sign-in's home, or under `base`. */
export async function reading(key, base, headers) {
  const browser = await signedIn(key, headers);
  const home = base ?? browser.home;
  const html = async (path) => main((await browser.get(home + path)).text);
  const text = async (path) => shown(await html(path));
  return { browser, home, html, text, rows: async (path) => rowsOf(await html(path)) };
}

export const asOperatorIn = (shop) => reading(env.ADMIN_TOKEN, `/dashboard/t/${shop.id}/live`);
export const asOperator = () => reading(env.ADMIN_TOKEN, "/dashboard/admin");

/** What a browser would send for the page's own form, untouched. */
export function fieldsIn(html) {
  const inputs = [
    ...main(html).matchAll(/<input [^>]*name="(\w+)"[^>]*value="([^"]*)"[^>]*>/g),
  ].filter(([tag]) => !/checkbox|radio/.test(tag) || tag.includes("checked"));
  const areas = [...main(html).matchAll(/<textarea [^>]*name="(\w+)"[^>]*>(.*?)<\/textarea>/gs)];
  return Object.fromEntries(
    [...inputs, ...areas].map(([, name, value]) => [name, shown(value).replaceAll("\n", "\r\n")]),
  );
}

/** Opens a page, and gives a function that sends its form, or the one in an answer, with some fields changed. */
export async function openForm(browser, path) {
  const page = await browser.get(path);
  const send = (changes, from = page) => browser.post(path, { ...fieldsIn(from.text), ...changes });
  return Object.assign(send, { page });
}

export function errorsIn({ text }) {
  const notes = [...text.matchAll(/id="(\w+)-notes"><p class="error">(.*?)<\/p>/gs)];
  return Object.fromEntries(notes.map(([, name, error]) => [name, shown(error)]));
}

/** Where the link with this text leads, from under `home`. */
export function linkTo(html, text, home) {
  const [, href] = new RegExp(`href="([^"]*)">${text}</a>`).exec(html) ?? [];
  return href && shown(href).replace(home, "");
}
