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
