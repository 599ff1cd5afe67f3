import { z } from "zod";
import { DryRun, hasOrderedPeriod, TimeInput, UNTIL_BEFORE_SINCE } from "./common.js";
import { Reference, TypePattern } from "./events.js";
import { AcrossTenants } from "./jobs.js";
import { say } from "./messages/index.js";
import type { ErrorMessage } from "./messages/message.js";
import { issueOf } from "./messages/zod.js";

const PERIOD = ["type", "since", "until"] as const;

const Selection = z.strictObject({
  reference: Reference.optional().describe(
    "Every event with this reference. Or else give a type and a period.",
  ),
  type: TypePattern.optional(),
  since: TimeInput.optional().describe("Accepted by Recado at or after this time."),
  until: TimeInput.optional().describe("Inclusive."),
  dry_run: DryRun,
});
export type WithdrawInput = z.infer<typeof Selection>;

/** Requires a reference or a whole period, so that leaving out a field never widens what is erased. */
function checkSelection(input: WithdrawInput, ctx: z.RefinementCtx): void {
  for (const field of PERIOD) {
    const refuse = (message: ErrorMessage): void => ctx.addIssue(issueOf(message, [field]));
    if (input.reference && input[field]) refuse(say.periodWithReference);
    if (!input.reference && !input[field]) refuse(say.needsPeriodOrReference);
  }
}

export const WithdrawInput = Selection.superRefine(checkSelection).refine(
  hasOrderedPeriod,
  UNTIL_BEFORE_SINCE,
);

export const AdminWithdrawInput = Selection.extend(AcrossTenants)
  .superRefine(checkSelection)
  .refine(hasOrderedPeriod, UNTIL_BEFORE_SINCE);
export type AdminWithdrawInput = z.infer<typeof AdminWithdrawInput>;

export const Withdrawn = z.object({ id: z.string(), withdrawn: z.literal(true) });
export type Withdrawn = z.infer<typeof Withdrawn>;
