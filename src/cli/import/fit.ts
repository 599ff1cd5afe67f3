import type { z } from "zod";
import { uidBeside } from "../../api/svix/ids.js";
import { Metadata } from "../../contract/endpoints.js";
import { changed, type Loss, Unfit } from "./run.js";

/* Recado's own rules are applied here first, so that a dry run and a rerun list the same losses. */

export function faultIn(rule: z.ZodType, value: unknown): string | undefined {
  const issue = rule.safeParse(value).error?.issues[0];
  return ((issue?.code === "invalid_key" && issue.issues[0]) || issue)?.message;
}

export function assertFits(what: string, rule: z.ZodType, value: unknown): void {
  const fault = faultIn(rule, value);
  if (fault) throw new Unfit(`its ${what} is refused: ${fault}`);
}

/** Text that only people read is cut and cleaned until `rule` takes it. */
export function fitText(what: string, rule: z.ZodString, text: string, losses: Loss[]): string {
  const fault = faultIn(rule, text);
  if (!fault) return text;
  losses.push(changed(`its ${what} is cut or cleaned: ${fault}`));
  const clean = text.replace(/\p{Cc}/gu, " ").trim();
  return clean.slice(0, rule.maxLength ?? undefined).toWellFormed();
}

export function fitUid(
  prefix: string,
  uid: string | null | undefined,
  losses: Loss[],
): string | undefined {
  const fault = uid && faultIn(uidBeside(prefix), uid);
  if (!fault) return uid || undefined;
  losses.push(changed(`its uid is left out: ${fault}`));
}

/** Programs read metadata, so an entry is kept whole or not at all. */
export function fitMetadata(
  metadata: Record<string, unknown> | null | undefined,
  losses: Loss[],
): Record<string, unknown> {
  let kept = {};
  for (const [key, value] of Object.entries(metadata ?? {})) {
    const withIt = { ...kept, [key]: value };
    const fault = faultIn(Metadata, withIt);
    if (fault) losses.push(changed(`its metadata "${key}" is left out: ${fault}`));
    else kept = withIt;
  }
  return kept;
}
