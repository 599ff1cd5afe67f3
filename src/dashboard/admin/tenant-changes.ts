import type { TenantInput } from "../../contract/tenants.js";
import { footprintOf, policyAfter, type TenantDetails } from "../../features/tenants/details.js";
import { updateTenant } from "../../features/tenants/tenants.js";
import { DAY } from "../../lib/time.js";
import { requireConsent } from "../forms/read.js";
import { done, type FormResult } from "../forms/submit.js";
import type { Visit } from "../visit.js";
import { tenantPath } from "./tenant-parts.js";

/** Lists what the change would break or erase in the live environment. */
async function warningsFor(c: Visit, tenant: TenantDetails, input: TenantInput): Promise<string[]> {
  if (!input.profile && !input.policy) return [];
  const { rt, ui } = c.var;
  const words = ui.t.tenants.warnings;
  const before = tenant.policy;
  const [after, { liveEndpoints, isLive }] = await Promise.all([
    policyAfter(rt, tenant.id, input),
    footprintOf(rt, tenant),
  ]);
  const warnings: string[] = [];
  if (liveEndpoints > 0) {
    if (input.profile) warnings.push(words.profile(tenant.profile, input.profile));
    else if (after.header_prefix !== before.header_prefix)
      warnings.push(words.prefix(before.header_prefix, after.header_prefix));
    if (after.envelope !== before.envelope) warnings.push(words.envelope);
    if (warnings.length > 0) warnings.push(words.reach(ui.format.number(liveEndpoints)));
  }
  if (isLive && after.retention_days < before.retention_days)
    warnings.push(words.retention(ui.format.span(after.retention_days * DAY)));
  return warnings;
}

/** Returns `input` once the reader has agreed to any harm that it would do. */
export async function confirmChanges(
  c: Visit,
  tenant: TenantDetails,
  input: TenantInput,
): Promise<TenantInput> {
  await requireConsent(c, await warningsFor(c, tenant, input));
  return input;
}

/** `input` holds only what the reader changed. */
export async function saveChanges(
  c: Visit,
  tenant: TenantDetails,
  input: TenantInput,
): Promise<FormResult> {
  const { forms } = c.var.ui.t;
  if (Object.keys(input).length === 0) return done(tenantPath(tenant.id), forms.unchanged, "warn");
  await updateTenant(c.var.rt, tenant.id, input);
  return done(tenantPath(tenant.id), forms.saved);
}
