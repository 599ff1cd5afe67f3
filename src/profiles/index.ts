import type { Policy, ProfileName } from "../contract/tenants.js";
import { loja } from "./loja.js";
import type { Profile } from "./profile.js";
import { qorvie } from "./qorvie.js";
import { standard } from "./standard.js";

export const PROFILES: Record<ProfileName, Profile> = { standard, loja, qorvie };

/** The part of a policy that is the same in every profile. */
export const COMMON_POLICY = {
  envelope: "profile",
  disable_after_seconds: 259_200,
  warn_after_seconds: 3600,
  disable_after_failures: 5,
  retention_days: 30,
} as const;

export interface Rules {
  profile: Profile;
  policy: Policy;
}

/** A tenant's profile, and that profile's policy with the tenant's overrides. */
export function rulesOf(tenant: { profile: ProfileName; policy: Partial<Policy> }): Rules {
  const profile = PROFILES[tenant.profile];
  return { profile, policy: { ...profile.policy, ...COMMON_POLICY, ...tenant.policy } };
}
