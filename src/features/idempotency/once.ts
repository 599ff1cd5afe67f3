import { Problem, say } from "../../contract/problem.js";
import { sha256Hex } from "../../lib/bytes.js";
import { SECOND } from "../../lib/time.js";
import type { Runtime } from "../../platform/runtime.js";
import { type Memo, openMemo, type Stamp } from "./memos.js";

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

async function claimOf<Result>(rt: Runtime, name: unknown[]): Promise<Memo<Claim<Result>>> {
  return openMemo(rt, await sha256Hex(JSON.stringify(name)));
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
  memo: Memo<Claim<Result>>,
  { keptFor, seed: ownSeed = "" }: Once,
): Promise<{ result: Result } | { seed: string; stamp: Stamp }> {
  let earlier: Awaited<ReturnType<typeof memo.read>>;
  for (const wait of [0, ...WAITS_MS, undefined]) {
    if (earlier?.value.result) return { result: earlier.value.result };
    if (!isRunning(earlier?.value)) {
      const claim = { seed: earlier?.value.seed ?? ownSeed, runningSince: Date.now() };
      // Of the repeats that find a failed try, one replaces it.
      const stamp = await (earlier
        ? memo.replace(claim, { ifStill: earlier.stamp })
        : memo.create(claim, keptFor));
      if (stamp) return { seed: claim.seed, stamp };
    }
    if (wait === undefined) break;
    if (wait > 0) await scheduler.wait(wait);
    earlier = await memo.read();
  }
  throw new Problem("storage_unavailable", say.stillUnderWay);
}

/** Gives every try the result of the first that succeeded. */
export async function doOnce<Result>(
  rt: Runtime,
  once: Once,
  work: (seed: string) => Promise<Result>,
): Promise<Result> {
  const memo = await claimOf<Result>(rt, once.name);
  const turn = await takeTurn(memo, once);
  if ("result" in turn) return turn.result;
  const claim: Claim<Result> = { seed: turn.seed };
  try {
    claim.result = await work(claim.seed);
    return claim.result;
  } finally {
    // A failure must not replace what a later try has written. And the caller is better served by
    // the real result than by a failure to remember it.
    const ifStill = claim.result ? undefined : turn.stamp;
    await memo.replace(claim, { ifStill, aboutTenant: once.aboutTenant() }).catch(() => {});
  }
}
