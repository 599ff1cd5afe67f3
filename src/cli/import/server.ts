import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { elementsOf, memberOf, parseJson } from "../../lib/json-text.js";
import { retryAfterMs } from "../../lib/retry-after.js";
import { MINUTE, SECOND } from "../../lib/time.js";
import { CliError, note } from "../output.js";

const TIMEOUT = 30 * SECOND;
const FIRST_WAIT_MS = 250;
const MAX_WAIT = MINUTE;
const MAX_RETRIES = { failed: 4, limited: 10 };
const PAGE_SIZE = "100";

const ErrorBody = z.object({
  code: z.string().default("invalid"),
  detail: z.union([
    z.string(),
    z
      .array(z.object({ loc: z.array(z.coerce.string()), msg: z.string() }))
      .transform((all) =>
        all.map(({ loc, msg }) => `${loc.slice(1).join(".")}: ${msg}`).join("; "),
      ),
  ]),
});

const Page = z.object({
  data: z.array(z.unknown()),
  iterator: z.string().nullish(),
  done: z.boolean(),
});

/** Represents an error answer about one item, after which the other items can still be tried. */
export class ServerError extends CliError {
  constructor(
    message: string,
    readonly status: number,
    readonly reason = "",
  ) {
    super(message);
  }
}

/** Makes a handler for a promise's `catch`, which turns these statuses into undefined. */
export function orNothing(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof ServerError && statuses.includes(error.status))) throw error;
  };
}

/** A status of 0 stands for no answer, and `text` then says why. */
interface Answer {
  status: number;
  text: string;
  headers?: Headers;
}

export interface ServerOptions {
  name: string;
  /** This is the part of the URL before `/api/v1`. */
  url: string;
  token: string;
  /** These two say where the user gave the URL and the token, so that an error can name them. */
  urlFlag: string;
  tokenSetting: string;
}

/** Calls the source or the target of an import. Both speak Svix's API, and every call is safe to repeat. */
export class Server {
  readonly #options: ServerOptions;

  constructor(options: ServerOptions) {
    this.#options = options;
  }

  async get<Shape extends z.ZodType>(path: string, shape: Shape): Promise<z.output<Shape>> {
    return this.#read(path, (await this.#call("GET", path)).text, shape);
  }

  async post<Shape extends z.ZodType>(
    path: string,
    body: string,
    shape: Shape,
  ): Promise<{ status: number; result: z.output<Shape> }> {
    const { status, text } = await this.#call("POST", path, body);
    return { status, result: this.#read(path, text, shape) };
  }

  /** Holds one page at a time. Each item comes with its JSON text, as it was written. */
  async *list<Shape extends z.ZodType>(
    path: string,
    shape: Shape,
    filters: Record<string, string> = {},
  ): AsyncGenerator<{ item: z.output<Shape>; text: string }> {
    const query = new URLSearchParams({ ...filters, limit: PAGE_SIZE });
    for (;;) {
      const page = (await this.#call("GET", `${path}?${query}`)).text;
      const { done, iterator, data } = this.#read(path, page, Page);
      for (const text of elementsOf(memberOf(page.trim(), "data") ?? ""))
        yield { item: this.#read(path, text, shape), text };
      if (done || (data.length === 0 && !iterator)) return;
      if (!iterator || iterator === query.get("iterator"))
        throw this.#unexpected(`${path} with a page that leads to no next one`);
      query.set("iterator", iterator);
    }
  }

  #unexpected(what: string): CliError {
    const { name, url, urlFlag } = this.#options;
    return new CliError(`${url} answered ${what}, which ${name} doesn't do. Check ${urlFlag}.`);
  }

  #read<Shape extends z.ZodType>(path: string, text: string, shape: Shape): z.output<Shape> {
    const value = parseJson(text);
    const { data, error } = shape.safeParse(value);
    if (!error) return data;
    const field = error.issues[0]?.path[0]?.toString();
    throw this.#unexpected(`${path} ${field ? `without a valid ${field}` : "with no JSON object"}`);
  }

  async #call(method: string, path: string, body?: string): Promise<Answer> {
    const retries = { failed: 0, limited: 0 };
    for (;;) {
      const answer = await this.#try(method, path, body);
      const { status, headers } = answer;
      if (status >= 200 && status < 300) return answer;
      const hasFailed = status === 0 || (status >= 500 && status !== 501);
      const cause = status === 429 ? "limited" : hasFailed && "failed";
      if (!cause || retries[cause] >= MAX_RETRIES[cause]) throw this.#errorFor(answer);
      const backoff = FIRST_WAIT_MS * 2 ** retries[cause]++;
      const asked = retryAfterMs(headers?.get("retry-after"), Date.now());
      const wait = Math.min(asked ?? backoff, MAX_WAIT);
      if (wait >= SECOND)
        note(`  Waiting ${Math.round(wait / SECOND)} s for ${this.#options.name}.`);
      await sleep(wait);
    }
  }

  async #try(method: string, path: string, body?: string): Promise<Answer> {
    const { url, token } = this.#options;
    try {
      const response = await fetch(`${url}/api/v1${path}`, {
        method,
        body,
        headers: {
          authorization: `Bearer ${token}`,
          ...(body && { "content-type": "application/json" }),
        },
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT),
      });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      return { status: 0, text: (((error as Error).cause ?? error) as Error).message };
    }
  }

  #errorFor({ status, text }: Answer): CliError {
    const { name, url, token, urlFlag, tokenSetting } = this.#options;
    if (status === 0) return new CliError(`No answer from ${url}: ${text}`);
    if (status < 400) return this.#unexpected(`with a redirect (${status})`);
    if (status === 401) return new CliError(`${url} refused the token. Check ${tokenSetting}.`);
    if (status === 429) return new CliError(`${name} keeps answering 429. Try again later.`);
    const body = ErrorBody.safeParse(parseJson(text)).data;
    if (!body) {
      const advice = status < 500 ? `, and not as ${name} does. Check ${urlFlag}` : "";
      return new ServerError(`${url} answered ${status}${advice}.`, status);
    }
    // A server may quote the request in its error.
    const detail = body.detail.replaceAll(token, "[token]").slice(0, 500);
    return new ServerError(`${name} answered ${status}: ${detail}`, status, body.code);
  }
}
