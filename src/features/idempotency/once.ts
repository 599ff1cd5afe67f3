import type { SQL } from "drizzle-orm";
import { fieldProblem, Problem, say } from "../../contract/problem.js";
import { sha256Hex } from "../../lib/bytes.js";
import { canonical } from "../../lib/json-text.js";
import { DAY, SECOND } from "../../lib/time.js";
import type { Runtime, TenantContext } from "../../platform/runtime.js";
import { SavedAnswer, type Stamp } from "./saved-answers.js";

/*
 * These give a repeated request the first one's answer. `answerOnce` is for work that is one transaction
 * in an account's shard. `doOnce` is for any other, and claims the request before the work begins.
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
  const fingerprint = await sha256Hex(canonical(request));
  const recall = async (): Promise<Answer | undefined> => {
    const earlier = (await saved.read())?.value;
    if (!earlier || earlier.fingerprint === fingerprint) return earlier?.answer;
    throw fieldProblem("idempotency_conflict", "Idempotency-Key", say.keyOfOtherRequest);
  };
  const save = (answer: Answer): Promise<SQL[]> =>
    saved.statementsToCreate({ fingerprint, answer }, DAY);
  // Of repeats that arrive at once, one is stored, and the others fail on its key.
  const recallOrFail = async (error: unknown): Promise<Answer> =>
    (await recall()) ?? Promise.reject(error);
  return (await recall()) ?? work(save).catch(recallOrFail);
}

/** How long a repeat waits for the try that came first. */
const WAITS_MS = [50, 100, 200, 400, 800, 1600, 2 * SECOND];

/** A try that has run this long has been cut off. */
const LONGEST_TRY = 30 * SECOND;

interface Claim<Result> {
  seed: string;
  runningSince?: number;
  result?: Result;
}

export interface Once {
  /** Everything that makes two tries the same request. */
  name: unknown[];
  keptFor: number;
  /** Each try gets the first one's. Work that names what it creates by this is not doubled after failing half-way. */
  seed?: string;
  /** The tenant that the result tells of, if any, once the work is done. */
  aboutTenant(): string | undefined;
}

async function claimOf<Result>(rt: Runtime, name: unknown[]): Promise<SavedAnswer<Claim<Result>>> {
  return SavedAnswer.ofDeployment(rt, await sha256Hex(JSON.stringify(name)));
}

function isRunning(claim: Claim<unknown> | undefined): boolean {
  return Date.now() - (claim?.runningSince ?? -Infinity) < LONGEST_TRY;
}

export async function recallResult<Result>(
  rt: Runtime,
  name: unknown[],
): Promise<Result | undefined> {
  return (await (await claimOf<Result>(rt, name)).read())?.value.result;
}

/** Waits until an earlier try has a result, or else until this one is the only one that may run. */
async function takeTurn<Result>(
  saved: SavedAnswer<Claim<Result>>,
  { keptFor, seed: ownSeed = "" }: Once,
): Promise<{ result: Result } | { seed: string; stamp: Stamp }> {
  let earlier: Awaited<ReturnType<typeof saved.read>>;
  for (const wait of [0, ...WAITS_MS, undefined]) {
    if (earlier?.value.result) return { result: earlier.value.result };
    if (!isRunning(earlier?.value)) {
      const claim = { seed: earlier?.value.seed ?? ownSeed, runningSince: Date.now() };
      // Of the repeats that find a failed try, one replaces it.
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
  const saved = await claimOf<Result>(rt, once.name);
  const turn = await takeTurn(saved, once);
  if ("result" in turn) return turn.result;
  const claim: Claim<Result> = { seed: turn.seed };
  try {
    claim.result = await work(claim.seed);
    return claim.result;
  } finally {
    // A failure must not replace what a later try has written. And the caller is better served by
    // the real result than by a failure to remember it.
    const ifStill = claim.result ? undefined : turn.stamp;
    await saved.replace(claim, { ifStill, aboutTenant: once.aboutTenant() }).catch(() => {});
  }
}
