import type { z } from "zod";
import { uidBeside } from "../../api/svix/ids.js";
import { Metadata } from "../../contract/endpoints.js";
import { changed, type Loss, Unfit } from "./run.js";

/* Recado's own rules are applied here first, so that a dry run and a rerun list the same losses. */

export function issueIn(rule: z.ZodType, value: unknown): string | undefined {
  const issue = rule.safeParse(value).error?.issues[0];
  return ((issue?.code === "invalid_key" && issue.issues[0]) || issue)?.message;
}

export function assertFits(what: string, rule: z.ZodType, value: unknown): void {
  const issue = issueIn(rule, value);
  if (issue) throw new Unfit(`its ${what} is refused: ${issue}`);
}

/** Cuts and cleans text that only people read, so that it passes `rule`. */
export function fitText(what: string, rule: z.ZodString, text: string, losses: Loss[]): string {
  const issue = issueIn(rule, text);
  if (!issue) return text;
  losses.push(changed(`its ${what} is cut or cleaned: ${issue}`));
  const clean = text.replace(/\p{Cc}/gu, " ").trim();
  return clean.slice(0, rule.maxLength ?? undefined).toWellFormed();
}

export function fitUid(
  prefix: string,
  uid: string | null | undefined,
  losses: Loss[],
): string | undefined {
  const issue = uid && issueIn(uidBeside(prefix), uid);
  if (!issue) return uid || undefined;
  losses.push(changed(`its uid is left out: ${issue}`));
}

/** Programs read metadata, so an entry is kept whole or not at all. */
export function fitMetadata(
  metadata: Record<string, unknown> | null | undefined,
  losses: Loss[],
): Record<string, unknown> {
  let kept = {};
  for (const [key, value] of Object.entries(metadata ?? {})) {
    const withEntry = { ...kept, [key]: value };
    const issue = issueIn(Metadata, withEntry);
    if (issue) losses.push(changed(`its metadata "${key}" is left out: ${issue}`));
    else kept = withEntry;
  }
  return kept;
}
