import { fieldProblem, type Problem, say } from "../../contract/problem.js";
import { ExpiringMap } from "../../lib/expiring-map.js";
import { endOfUtcDay, HOUR, iso } from "../../lib/time.js";
import type { AccountRef } from "../../platform/d1/db.js";
import type { TenantContext } from "../../platform/runtime.js";
import { rulesOf } from "../../profiles/index.js";
import { findSpentQuota, type SpentQuota } from "./quotas.sql.js";

/**
 * Remembers the accounts that this isolate has seen over quota. Their publishes ask first, since a refusal by
 * the write itself would fail the other tenants' events that share that write.
 */
const suspects = new ExpiringMap<true>(10_000);

const keyOf = ({ tenantId, environment }: AccountRef): string => `${tenantId} ${environment}`;

export function mayBeOverQuota(account: AccountRef): boolean {
  return suspects.get(keyOf(account)) === true;
}

/** Takes what a query found, and returns the problem of a new event for each of `accounts`, if it has one. */
export function quotaProblemsOf(accounts: AccountRef[], spent: SpentQuota[]): (Problem | null)[] {
  const quotas = new Map(spent.map((found) => [keyOf(found), found.quota]));
  return accounts.map((account) => {
    const quota = quotas.get(keyOf(account));
    if (quota === undefined) {
      suspects.delete(keyOf(account));
      return null;
    }
    suspects.set(keyOf(account), true, Date.now() + HOUR);
    const detail = say.overQuota(account.tenantId, account.environment, quota);
    return fieldProblem("quota_exceeded", "tenant_id", detail);
  });
}

export function quotaResetsAt(now: number): string {
  return iso(endOfUtcDay(now));
}

export interface OverQuota {
  quota: number;
  resetsAt: string;
}

/** Returns null while the account may publish. An account with no quota costs no query. */
export async function overQuotaOf(ctx: TenantContext): Promise<OverQuota | null> {
  if (rulesOf(ctx.tenant).policy.max_events_per_day === null) return null;
  const spent = await findSpentQuota(ctx.shard, ctx);
  return spent ? { quota: spent.quota, resetsAt: quotaResetsAt(Date.now()) } : null;
}
