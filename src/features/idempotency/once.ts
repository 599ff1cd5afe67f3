import type { SQL } from "drizzle-orm";
import { fieldProblem, Problem, say } from "../../contract/problem.js";
import { sha256Hex } from "../../lib/bytes.js";
import { canonicalValue } from "../../lib/json-text.js";
import { DAY, SECOND } from "../../lib/time.js";
import type { Runtime, TenantContext } from "../../platform/runtime.js";
import { SavedAnswer, type Stamp } from "./saved-answers.js";

/*
 * These functions give a repeated request the first request's answer. `answerOnce` is for work that is
 * one transaction in an account's shard. `doOnce` is for any other work, and claims the request first.
 */

/**
 * Does `work`, unless the key has an answer from the last day, which is then given again. `save` gives
 * the statements that save the answer, and they belong in the transaction that makes the change.
 */
export async function answerOnce<Answer>(
  ctx: TenantContext,
  key: string | undefined,
  request: unknown,
  work: (save: (answer: Answer) => Promise<SQL[]>) => Promise<Answer>,
): Promise<Answer> {
  if (key === undefined) return work(async () => []);
  const saved = SavedAnswer.ofAccount<{ fingerprint: string; answer: Answer }>(ctx, key);
  const fingerprint = await sha256Hex(canonicalValue(request));
  const recall = async (): Promise<Answer | undefined> => {
    const earlier = (await saved.read())?.value;
    if (!earlier || earlier.fingerprint === fingerprint) return earlier?.answer;
    throw fieldProblem("idempotency_conflict", "Idempotency-Key", say.keyOfOtherRequest);
  };
  const save = (answer: Answer): Promise<SQL[]> =>
    saved.statementsToCreate({ fingerprint, answer }, DAY);
  // When repeats arrive together, one saves its answer and the others fail on the unique key.
  const recallOrFail = async (error: unknown): Promise<Answer> =>
    (await recall()) ?? Promise.reject(error);
  return (await recall()) ?? work(save).catch(recallOrFail);
}

/** A repeat waits for the first try by polling at these intervals. */
const WAITS_MS = [50, 100, 200, 400, 800, 1600, 2 * SECOND];

/** A try that has run this long is assumed to have been cut off. */
const LONGEST_TRY = 30 * SECOND;

interface Claim<Result> {
  seed: string;
  runningSince?: number;
  result?: Result;
}

export interface Once {
  /** The name holds everything that makes two tries the same request. */
  name: unknown[];
  keptFor: number;
  /** Every try gets the first try's seed. Work that derives its ids from it creates nothing twice on a retry. */
  seed?: string;
  /** Once the work is done, this returns the tenant that the result is about, if there is one. */
  aboutTenant(): string | undefined;
}

async function claimFor<Result>(rt: Runtime, name: unknown[]): Promise<SavedAnswer<Claim<Result>>> {
  return SavedAnswer.ofDeployment(rt, await sha256Hex(JSON.stringify(name)));
}

function isRunning(claim: Claim<unknown> | undefined): boolean {
  return Date.now() - (claim?.runningSince ?? -Infinity) < LONGEST_TRY;
}

export async function recallResult<Result>(
  rt: Runtime,
  name: unknown[],
): Promise<Result | undefined> {
  return (await (await claimFor<Result>(rt, name)).read())?.value.result;
}

/** Waits until an earlier try has a result, or until this try is the only one that may run. */
async function takeTurn<Result>(
  saved: SavedAnswer<Claim<Result>>,
  { keptFor, seed: newSeed = "" }: Once,
): Promise<{ result: Result } | { seed: string; stamp: Stamp }> {
  let earlier: Awaited<ReturnType<typeof saved.read>>;
  for (const wait of [0, ...WAITS_MS, undefined]) {
    if (earlier?.value.result) return { result: earlier.value.result };
    if (!isRunning(earlier?.value)) {
      const claim = { seed: earlier?.value.seed ?? newSeed, runningSince: Date.now() };
      // When several repeats find a failed try, only one of them replaces its claim.
      const stamp = await (earlier
        ? saved.replace(claim, { ifStill: earlier.stamp })
        : saved.create(claim, keptFor));
      if (stamp) return { seed: claim.seed, stamp };
    }
    if (wait === undefined) break;
    if (wait > 0) await scheduler.wait(wait);
    earlier = await saved.read();
  }
  throw new Problem("storage_unavailable", say.stillUnderWay);
}

/** Gives every try the result of the first that succeeded. */
export async function doOnce<Result>(
  rt: Runtime,
  once: Once,
  work: (seed: string) => Promise<Result>,
): Promise<Result> {
  const saved = await claimFor<Result>(rt, once.name);
  const turn = await takeTurn(saved, once);
  if ("result" in turn) return turn.result;
  const claim: Claim<Result> = { seed: turn.seed };
  try {
    claim.result = await work(claim.seed);
    return claim.result;
  } finally {
    // A failed try must not overwrite what a later try has written. An error in saving is ignored, since
    // the real result is of more use to the caller.
    const ifStill = claim.result ? undefined : turn.stamp;
    await saved.replace(claim, { ifStill, aboutTenant: once.aboutTenant() }).catch(() => {});
  }
}
