import type { Actor } from "../contract/audit.js";
import type { EndpointId, TenantId } from "../contract/ids.js";
import type { LimitedAction } from "../contract/messages/access.js";
import { notFound, Problem, say } from "../contract/problem.js";
import type { WakeTarget } from "../contract/shards.js";
import type { Directory, Shard } from "./d1/databases.js";
import type { AccountRef } from "./d1/db.js";
import { placementOf } from "./d1/placement.js";
import { findTenant } from "./d1/tenants.js";
import type { Env } from "./env.js";
import type { TenantRow } from "./tables/index.js";

export interface Runtime {
  env: Env;
  directory: Directory;
  /** Counts the calls to dispatchers that this request may still make. */
  left: { wakes: number };
  requestId: string;
  /** The audit names this actor as the caller. It is set once the caller is known. */
  actor: Actor;
  /** Lets work go on after the response. */
  defer(work: Promise<unknown>): void;
}

/** An account is a tenant in one environment. */
export interface Account extends AccountRef {
  tenant: TenantRow;
}

export interface TenantContext extends Runtime, Account {
  shard: Shard;
}

/** Pairs an endpoint's id with its tenant's placement, which a call to its dispatcher needs. */
export function targetOf({ tenant }: Pick<Account, "tenant">, id: EndpointId): WakeTarget {
  return { id, placement: placementOf(tenant) };
}

/** Throws a 429 when `subject` has done `action` far more often than normal use does. */
export async function limitRate(env: Env, action: LimitedAction, subject: string): Promise<void> {
  const outcome = await env.RATE_LIMITER?.limit({ key: `${action} ${subject}` });
  if (outcome?.success === false) {
    throw new Problem("rate_limited", say.rateLimited(action));
  }
}

export function limitTenantRate(ctx: TenantContext, action: LimitedAction): Promise<void> {
  return limitRate(ctx.env, action, `${ctx.tenantId} ${ctx.environment}`);
}

export async function requireTenant(rt: Runtime, id: TenantId): Promise<TenantRow> {
  const row = await findTenant(rt.directory, id);
  if (!row) throw notFound("tenant");
  return row;
}
