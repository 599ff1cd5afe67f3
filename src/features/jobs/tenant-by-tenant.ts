import type { TenantId } from "../../contract/ids.js";
import { causeOf } from "../../lib/log.js";
import { SECOND } from "../../lib/time.js";
import { within } from "../../lib/within.js";
import { guardedFor } from "../../platform/d1/databases.js";
import { failedGuard } from "../../platform/d1/guards.js";
import { findActiveTenants, findTenants } from "../../platform/d1/tenants.js";
import type { Env } from "../../platform/env.js";
import type { JobRow, TenantRow } from "../../platform/tables/index.js";
import type { TaskContext } from "../../platform/task.js";
import type { EventCursor } from "./event-pages.sql.js";
import type { JobAccount } from "./job-counts.sql.js";
import { type Audience, saveStep } from "./jobs.sql.js";
import type { JobRunner } from "./jobs.task.js";

/*
 * This file runs jobs that work on one tenant after another. Such a job is stored in `DB`, and looks up
 * each tenant's placement at every step, so it follows moves. A tenant that has more to do, or whose
 * shard is down, goes to the back of the line, so that it doesn't hold up the others.
 */

/** Each tenant takes five queries at most. */
const TENANTS_PER_STEP = 5;
/** No further tenant is begun while this many are unfinished, which bounds the size of the job's row. */
const MAX_OPEN = 1000;
const RETRY_AFTER = 2 * SECOND;
const ANSWER_WITHIN = 10 * SECOND;
/** A step waits for all its tenants, so a shard that hangs is left out of the steps for this long. */
const AVOID_FOR = 60 * SECOND;
const NO_ANSWER = "a database did not answer in time";
const BEING_MOVED = "A tenant is being moved.";

/** This describes a job's work on one account. */
export interface Work<Plan, Cursor = EventCursor> {
  env: Env;
  left: { wakes: number };
  tenant: TenantRow;
  account: JobAccount;
  plan: Plan;
  /** The last step brought the account's job count to this. */
  done: number;
  /** The last step left off at this cursor. */
  after: Cursor | null;
}

export interface Progress<Cursor = EventCursor> {
  /** This is the account's job count so far. */
  done: number;
  after: Cursor | null;
  status: "finished" | "more" | "waitingForMove";
  /** The shard was too busy for the step, which is tried again then. No tenant is begun meanwhile. */
  waitsForRoomUntil?: number;
  /** The step had to leave work undone, for this reason. The job does the rest, and then ends as failed. */
  failure?: string;
}

interface OpenTenant extends Pick<Progress<unknown>, "done" | "after"> {
  id: TenantId;
  dueAt: number;
  waitsForRoom?: boolean;
}

export interface TenantJobState<Plan = unknown> {
  audience: Audience;
  plan: Plan;
  /** This is the seq of the last tenant that was begun, or null once all have been. */
  lastSeq: number | null;
  open: OpenTenant[];
  /** This maps each shard that gave no answer to the time at which to ask it again. */
  avoidUntil?: Record<string, number>;
  /** This is the first failure of any step. */
  failure?: string;
}

interface TenantStep {
  gained: number;
  /** This is absent once the tenant is finished. */
  open?: OpenTenant;
  /** This says what is holding the tenant up. */
  detail?: string;
  timedOut?: boolean;
  failure?: string;
}

function unanswered(before: OpenTenant, dueAt: number): TenantStep {
  return { gained: 0, open: { ...before, dueAt }, detail: NO_ANSWER };
}

/** Waits for one tenant's work. It never throws, since work that fails or is slow is done again later. */
async function settle(before: OpenTenant, work: Promise<Progress<unknown>>): Promise<TenantStep> {
  const later = (): number => Date.now() + RETRY_AFTER;
  try {
    const progress = await within(ANSWER_WITHIN, work);
    // The tenant waits longer than its shard is avoided, so the shard's other tenants go first in case
    // this tenant caused the timeout.
    if (!progress) return { ...unanswered(before, Date.now() + 2 * AVOID_FOR), timedOut: true };
    const { status, done, after, waitsForRoomUntil, failure } = progress;
    const gained = done - before.done;
    if (status === "finished") return { gained, failure };
    const open = { ...before, done, after };
    if (waitsForRoomUntil)
      return { gained, open: { ...open, dueAt: waitsForRoomUntil, waitsForRoom: true } };
    if (status === "more") return { gained, failure, open: { ...open, dueAt: 0 } };
    return { gained, open: { ...open, dueAt: later() }, detail: BEING_MOVED };
  } catch (error) {
    const detail = failedGuard(error, "wrong_shard") ? BEING_MOVED : causeOf(error).slice(0, 200);
    return { gained: 0, open: { ...before, dueAt: later() }, detail };
  }
}

function canBeginMore(lastSeq: number | null, open: OpenTenant[]): boolean {
  return lastSeq !== null && open.length < MAX_OPEN && !open.some((tenant) => tenant.waitsForRoom);
}

async function stepTenantJob<Plan, Cursor>(
  { env, directory, shard, left, open }: TaskContext,
  job: JobRow,
  workOn: (work: Work<Plan, Cursor>) => Promise<Progress<Cursor>>,
  planToKeep: (plan: Plan) => unknown,
): Promise<void> {
  const state = job.state as TenantJobState<Plan>;
  const { audience, plan } = state;
  const { environment, tenantIds } = audience;
  const now = Date.now();
  const mayBegin = canBeginMore(state.lastSeq, state.open);
  const resumed = state.open
    .filter(({ dueAt }) => dueAt <= now)
    .slice(0, mayBegin ? 2 : TENANTS_PER_STEP);
  const room = TENANTS_PER_STEP - resumed.length;
  const afterSeq = state.lastSeq ?? 0;
  const begun = mayBegin ? await findActiveTenants(directory, afterSeq, room, tenantIds) : [];
  const resumedIds = resumed.map(({ id }) => id);
  const rows = [...begun, ...(resumed.length > 0 ? await findTenants(directory, resumedIds) : [])];
  const lastSeq = !mayBegin ? state.lastSeq : (begun[room - 1]?.seq ?? null);

  const avoidUntil = { ...state.avoidUntil };
  const stepOf = async (tenant: TenantRow): Promise<TenantStep> => {
    const unstarted = { id: tenant.id, done: 0, after: null, dueAt: 0 };
    const found = resumed.find(({ id }) => id === tenant.id);
    const before = found ? { ...found, waitsForRoom: undefined } : unstarted;
    const askAt = avoidUntil[tenant.shard] ?? 0;
    if (askAt > now) return unanswered(before, askAt);
    const work = open(tenant.shard).then((opened) => {
      const guarded = guardedFor(opened, tenant.id);
      const account = { jobId: job.id, tenantId: tenant.id, environment, shard: guarded };
      const after = before.after as Cursor | null;
      return workOn({ env, left, tenant, account, plan, done: before.done, after });
    });
    const step = await settle(before, work);
    if (step.timedOut) avoidUntil[tenant.shard] = Date.now() + AVOID_FOR;
    return step;
  };
  // A deleted tenant is skipped, since its erasure does more than any job would.
  const steps = await Promise.all(rows.filter(({ status }) => status === "active").map(stepOf));
  const done = steps.reduce((sum, { gained }) => sum + gained, job.done);
  const passedOver = state.open.filter((tenant) => !resumed.includes(tenant));
  const stillOpen = [...passedOver, ...steps.flatMap((step) => step.open ?? [])];
  const isHeldUp = passedOver.some(({ dueAt }) => dueAt > now);
  const detail = steps.find((step) => step.detail)?.detail ?? (isHeldUp ? job.detail : null);
  const failure = state.failure ?? steps.find((step) => step.failure)?.failure;

  if (lastSeq === null && stillOpen.length === 0) {
    const kept = { audience, plan: planToKeep(plan) };
    const ended = {
      status: failure ? "failed" : "finished",
      dueAt: null,
      finishedAt: Date.now(),
    } as const;
    return saveStep(shard, job, {
      ...ended,
      state: kept,
      done,
      matched: done,
      detail: failure ?? null,
    });
  }
  const firstDueAt = Math.min(...stillOpen.map(({ dueAt }) => dueAt));
  await saveStep(shard, job, {
    state: { ...state, lastSeq, open: stillOpen, avoidUntil, failure },
    done,
    matched: Math.max(done, job.matched),
    detail,
    dueAt: canBeginMore(lastSeq, stillOpen) ? now : Math.max(firstDueAt, now),
  });
}

/**
 * Makes a job runner from a function that does one bounded step of the work on one account. A job that
 * has ended keeps its plan for its page, or only what `planToKeep` gives of it.
 */
export function tenantByTenant<Plan, Cursor>(
  workOn: (work: Work<Plan, Cursor>) => Promise<Progress<Cursor>>,
  planToKeep = (plan: Plan): unknown => plan,
): JobRunner {
  return { step: (context, job) => stepTenantJob(context, job, workOn, planToKeep) };
}
