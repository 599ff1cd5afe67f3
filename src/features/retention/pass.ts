import type { Policy } from "../../contract/tenants.js";
import { DAY, SECOND } from "../../lib/time.js";
import type { AccountRef } from "../../platform/d1/db.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { daysKept, rulesOf } from "../../profiles/index.js";

export interface DueAccount extends AccountRef {
  scanSeq: number;
  scanTime: number;
  rewoundAt: number;
  tenant: Pick<TenantRow, "profile" | "policy" | "placementEpoch" | "status" | "version">;
}

/** A pass scans one account's events that are older than its retention. The times are in ms. */
export interface Pass {
  account: DueAccount;
  /** An event stays in D1 for this long, and is kept for `keptFor` in all. */
  period: number;
  keptFor: number;
  /** The whole retry schedule takes at most this long. */
  retrySpan: number;
  isArchiving: boolean;
}

function retrySpanOf({ retry_schedule, jitter, timeout_seconds }: Policy): number {
  const tries = retry_schedule.map((wait) => wait * (1 + jitter) + timeout_seconds);
  return Math.ceil(tries.reduce((sum, seconds) => sum + seconds, timeout_seconds) * SECOND);
}

export function passOf(account: DueAccount): Pass {
  const { policy } = rulesOf(account.tenant);
  return {
    account,
    period: Math.round(policy.retention_days * DAY),
    keptFor: Math.round(daysKept(policy) * DAY),
    retrySpan: retrySpanOf(policy),
    isArchiving: policy.archive_days !== null && account.tenant.status === "active",
  };
}
