import { sha256Hex } from "../../lib/bytes.js";
import { HOUR, SECOND } from "../../lib/time.js";
import type { Platform } from "../../operations/confined-tenants.js";
import type { Runtime } from "../../operations/context.js";
import { openMemo } from "../../operations/memos.js";
import { newKsuid } from "./ids.js";

export const KEY_LASTS = 12 * HOUR;

/** How long a repeat waits for the call that came first, before it does the work itself. */
const WAITS_MS = [50, 100, 200, 400, 800, 1600, 2 * SECOND];

export interface Reply {
  status: 200 | 201 | 202 | 204;
  text: string;
}

interface Claim {
  /** Every try names what it creates by this, so that one which failed half-way is not doubled. */
  ksuid: string;
  isRunning?: boolean;
  reply?: Reply;
}

/**
 * Svix's rule: a key repeats the first success of the same token on the same URL, whatever the body.
 * A message keeps its key in the publish's own transaction instead.
 */
export async function replyOnce(
  rt: Runtime,
  platform: Platform,
  request: { key: string; url: string },
  work: (ksuid: string) => Promise<Reply>,
): Promise<Reply> {
  const name = await sha256Hex(JSON.stringify([platform.keyId, request.key, request.url]));
  const memo = await openMemo<Claim>(rt, platform.environment, name);
  let ksuid = newKsuid();
  if (!(await memo.create({ ksuid, isRunning: true }, KEY_LASTS))) {
    let first = await memo.read();
    for (const wait of WAITS_MS) {
      if (!first?.isRunning) break;
      await scheduler.wait(wait);
      first = await memo.read();
    }
    if (first?.reply) return first.reply;
    ksuid = first?.ksuid ?? ksuid;
  }
  let reply: Reply | undefined;
  try {
    reply = await work(ksuid);
    return reply;
  } finally {
    // The caller is better served by the real result than by a failure to remember it.
    await memo.replace({ ksuid, reply }).catch(() => {});
  }
}
