import { hash } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { type Recado, RecadoError } from "../client/index.js";
import { matchesType, TypePattern } from "../contract/events.js";
import { Policy } from "../contract/tenants.js";
import { SECOND } from "../lib/time.js";
import { generateSecret } from "../profiles/signing.js";
import type { Connection } from "./connection.js";
import { readState, writeState } from "./files.js";
import { type Destination, forward, identify, type PolledEvent } from "./forward.js";
import { isChat } from "./kinds.js";
import { lockFolder } from "./lock.js";
import { CliError, note, type Report, UsageError } from "./output.js";

export interface ListenOptions extends Connection {
  forwardTo: string;
  secret?: string;
  headerPrefix?: string;
  type: string;
  dir: string;
  from?: string;
  reset?: boolean;
  once?: boolean;
}

const State = z.object({
  /** A null cursor starts before the oldest event that is kept. */
  cursor: z.string().nullable(),
  /** This is a digest of the connection and the `--type` with which the cursor was saved. */
  source: z.string(),
  secret: z.string().optional(),
});
type State = z.infer<typeof State>;

const POLL_MS = SECOND;
const LONGEST_WAIT = 30 * SECOND;

function parseUrl(text: string): URL {
  const hosted = text.trim().replace(/^:?(?=\d+(\/|$))/, "localhost:");
  const full = hosted.includes("://") ? hosted : `http://${hosted}`;
  const url = URL.canParse(full) && !hosted.startsWith("/") ? new URL(full) : null;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new UsageError("--forward-to is a URL with no password, such as localhost:3000/webhooks.");
}

function checkFlag(flag: string, schema: z.ZodType, value: unknown): void {
  const issue = schema.safeParse(value).error?.issues[0];
  if (issue) throw new UsageError(`${flag}: ${issue.message}.`);
}

async function cursorAt(client: Recado, from = "start"): Promise<string | null> {
  if (from === "start") return null;
  if (from !== "now") return (await client.events.get(from)).id;
  return (await client.events.list({ order: "desc", limit: 1 }).page()).data[0]?.id ?? null;
}

/** Chooses where to begin, and warns if the saved cursor may skip events that the user expects. */
async function startState(client: Recado, options: ListenOptions, saved?: State): Promise<State> {
  const { url, key, tenant, environment, type, from, reset } = options;
  const source = hash("sha256", JSON.stringify([url, key, tenant, environment, type]));
  if (!saved || reset) return { cursor: await cursorAt(client, from), source };
  if (from) note("A cursor is saved, so --from counts only with --reset.");
  if (saved.cursor && saved.source !== source) {
    note(
      "The cursor was saved with another URL, key, tenant, environment or --type. Events before it are forwarded only with --reset.",
    );
  }
  return { cursor: saved.cursor, source };
}

/** Retries until the event is taken. Later events wait behind it, so none is skipped. */
async function deliver(to: Destination, event: PolledEvent, once?: boolean): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const failure = await forward(to, event, attempt);
    if (!failure) return;
    if (once) throw new CliError(`${event.id}: ${failure}. The next run begins with it.`);
    const wait = Math.min(SECOND * 2 ** (attempt - 1), LONGEST_WAIT);
    note(`${event.id}: ${failure}. Trying again in ${wait / SECOND} s.`);
    await sleep(wait);
  }
}

/** Polling gives events as they were published, so their user may expect what only an endpoint gets. */
async function warnOfReshaping(client: Recado): Promise<void> {
  for await (const { id, kind = "http", transformation } of client.endpoints.list({ limit: 100 })) {
    const reshaping = transformation?.enabled
      ? "has a transformation, which this command doesn't run"
      : isChat(kind) && `gets ${kind} messages, which this command doesn't make`;
    if (reshaping)
      note(
        `${id} ${reshaping}. Events are forwarded as they were published. To see what that endpoint gets, preview it.`,
      );
  }
}

function throwUnlessTemporary(error: unknown, once?: boolean): void {
  if (!(error instanceof RecadoError)) throw error;
  if (error.code === "cursor_expired") {
    error.message =
      "The saved cursor is another tenant's, or events after it were pruned. --reset begins again at --from.";
  }
  if (once || !error.isUncertain) throw error;
  note(`${error.message}. Still polling.`);
}

export async function listen(
  client: Recado,
  options: ListenOptions,
  report: Report,
): Promise<void> {
  const url = parseUrl(options.forwardTo);
  checkFlag("--type", TypePattern, options.type);
  checkFlag("--header-prefix", Policy.shape.header_prefix.optional(), options.headerPrefix);
  lockFolder(options.dir);
  const path = join(options.dir, "listen.json");
  const saved = readState(path, State);
  const { cursor, source } = await startState(client, options, saved);
  const known = options.secret?.trim() || saved?.secret;
  const secret = known ?? generateSecret();
  const state = { cursor, source, secret: known ? saved?.secret : secret };
  writeState(path, state);

  const start = cursor ? `after ${cursor}` : "from the oldest";
  report(
    { event: "ready", cursor, secret: known ? undefined : secret },
    `Forwarding events ${start} to ${url.origin}${url.pathname}.${known ? "" : ` Verify them with ${secret}, kept in ${path}.`}`,
  );
  const to = { url, secret, headerPrefix: options.headerPrefix };
  for (let hasWarned = false; ; await sleep(POLL_MS)) {
    try {
      if (!hasWarned) await warnOfReshaping(client);
      hasWarned = true;
      const query = { limit: 100, starting_after: state.cursor ?? undefined };
      for await (const raw of client.events.listRaw(query)) {
        const event = identify(raw);
        const { id, type } = event;
        // Types are filtered here, not by the API, so the cursor keeps moving and can't expire between rare events.
        const isWanted = matchesType(options.type, type);
        if (isWanted) await deliver(to, event, options.once);
        state.cursor = id;
        writeState(path, state);
        if (isWanted) report({ event: "forwarded", id, type }, `${id} ${type}`);
      }
      if (options.once) return;
    } catch (error) {
      throwUnlessTemporary(error, options.once);
    }
  }
}
