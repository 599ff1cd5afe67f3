import type { TenantId } from "../../contract/ids.js";
import { causeOf, log } from "../../lib/log.js";
import { brandOf } from "../../platform/brand.js";
import type { Shard } from "../../platform/d1/databases.js";
import type { Env } from "../../platform/env.js";
import { onLetterhead } from "./letterhead.js";
import { letterFor } from "./letters.js";
import { claimMail, forgetMail, type OwedMail } from "./mail.sql.js";

const LETTERS_PER_RUN = 20;
/** This many tries take about three days, at one an hour. */
const MAX_TRIES = 78;

/** Returns whether the mail is no longer owed. */
async function send(env: Env, { id, notice, to, locale, tries }: OwedMail): Promise<boolean> {
  if (!to || !env.EMAIL_FROM || !env.EMAIL) return true;
  const fields = { notice_id: id, endpoint_id: notice.data.endpoint_id, tries };
  try {
    const brand = brandOf(env);
    const from = brand.name ? { name: brand.name, email: env.EMAIL_FROM } : env.EMAIL_FROM;
    await env.EMAIL.send({ from, to, ...onLetterhead(letterFor(notice, locale), brand, locale) });
    log("info", "mail.sent", fields);
    return true;
  } catch (error) {
    const abandoned = tries >= MAX_TRIES;
    const cause = causeOf(error);
    log("error", abandoned ? "mail.abandoned" : "mail.failed", { ...fields, cause });
    return abandoned;
  }
}

/** Sends the mail that is due, and returns whether more may be. Mail that fails is kept for a later try. */
export async function sendOwedMail(env: Env, shard: Shard, tenantId?: TenantId): Promise<boolean> {
  const settled: string[] = [];
  const due = await claimMail(shard, LETTERS_PER_RUN, tenantId);
  for (const mail of due) {
    if (await send(env, mail)) settled.push(mail.id);
  }
  await forgetMail(shard, settled);
  return due.length === LETTERS_PER_RUN;
}
