import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import { type Recado, RecadoError } from "../client/index.js";
import { TypePattern } from "../contract/events.js";
import { generateSecret } from "../profiles/signing.js";
import { SECOND } from "../time.js";
import { readState, writeState } from "./files.js";
import { type Destination, forward, identify, type PolledEvent } from "./forward.js";
import { lockFolder } from "./lock.js";
import { CliError, note, type Report, UsageError } from "./output.js";

export interface ListenOptions {
  forwardTo: string;
  secret?: string;
  headerPrefix?: string;
  type: string;
  dir: string;
  from: string;
  reset?: boolean;
  once?: boolean;
}

/** A null cursor is the oldest event that is kept. */
const State = z.object({ cursor: z.string().nullable(), secret: z.string().optional() });

const POLL_MS = SECOND;
const LONGEST_WAIT = 30 * SECOND;

function parseUrl(text: string): URL {
  const full = text.includes("://") ? text.trim() : `http://${text.trim()}`;
  const url = URL.canParse(full) ? new URL(full) : null;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new UsageError("--forward-to is a URL with no password, such as localhost:3000/webhooks.");
}

async function cursorAt(client: Recado, place: string): Promise<string | null> {
  if (place === "start") return null;
  if (place !== "now") return (await client.events.get(place)).id;
  return (await client.events.list({ order: "desc", limit: 1 }).page()).data[0]?.id ?? null;
}

/** Filtering here keeps the cursor moving, so that it doesn't expire between rare events. */
function matches(pattern: string, type: string): boolean {
  return pattern.endsWith("*") ? type.startsWith(pattern.slice(0, -1)) : type === pattern;
}

/** Later events wait behind one that fails, so none is skipped. */
async function deliver(to: Destination, event: PolledEvent, once?: boolean): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const failure = await forward(to, event, attempt);
    if (!failure) return;
    if (once) throw new CliError(`${event.id}: ${failure}. The next run begins with it.`);
    const wait = Math.min(SECOND * 2 ** (attempt - 1), LONGEST_WAIT);
    note(`${event.id}: ${failure}. Trying again in ${wait / SECOND} s.`);
    await pause(wait);
  }
}

/** Returns if polling should go on. */
function survive(error: unknown, once?: boolean): void {
  if (!(error instanceof RecadoError)) throw error;
  if (error.code === "cursor_expired") {
    error.message =
      "The saved cursor is another tenant's, or events after it were pruned. --reset begins again at --from.";
  }
  if (once || (error.status !== null && error.status < 500)) throw error;
  note(`${error.message}. Still polling.`);
}

export async function listen(
  client: Recado,
  options: ListenOptions,
  report: Report,
): Promise<void> {
  const url = parseUrl(options.forwardTo);
  const badPattern = TypePattern.safeParse(options.type).error?.issues[0];
  if (badPattern) throw new UsageError(`--type ${badPattern.message}.`);
  lockFolder(options.dir);
  const path = join(options.dir, "listen.json");
  const saved = readState(path, State);
  const cursor = saved && !options.reset ? saved.cursor : await cursorAt(client, options.from);
  const known = options.secret?.trim() || saved?.secret;
  const secret = known ?? generateSecret();
  const state = { cursor, secret: known ? saved?.secret : secret };
  writeState(path, state);

  const place = cursor ? `after ${cursor}` : "from the oldest";
  report(
    { event: "ready", cursor, secret: known ? undefined : secret },
    `Forwarding events ${place}.${known ? "" : ` Verify them with ${secret}, kept in ${path}.`}`,
  );
  const to = { url, secret, headerPrefix: options.headerPrefix };
  for (; ; await pause(POLL_MS)) {
    try {
      const query = { limit: 100, starting_after: state.cursor ?? undefined };
      for await (const raw of client.events.listRaw(query)) {
        const event = identify(raw);
        const { id, type } = event;
        const isWanted = matches(options.type, type);
        if (isWanted) await deliver(to, event, options.once);
        state.cursor = id;
        writeState(path, state);
        if (isWanted) report({ event: "forwarded", id, type }, `${id} ${type}`);
      }
      if (options.once) return;
    } catch (error) {
      survive(error, options.once);
    }
  }
}
