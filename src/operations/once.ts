import { Problem } from "../contract/problem.js";
import { sha256Hex } from "../lib/bytes.js";
import { SECOND } from "../lib/time.js";
import type { Runtime } from "./context.js";
import { type Memo, openMemo } from "./memos.js";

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
  return (await (await claimOf<Result>(rt, name)).read())?.result;
}

/** Gives every try the result of the first that succeeded. */
export async function doOnce<Result>(
  rt: Runtime,
  { name, keptFor, seed = "" }: Once,
  work: (seed: string) => Promise<Result>,
): Promise<Result> {
  const memo = await claimOf<Result>(rt, name);
  let first: Claim<Result> | undefined;
  if (!(await memo.create({ seed, runningSince: Date.now() }, keptFor))) {
    first = await memo.read();
    for (const wait of WAITS_MS) {
      if (!isRunning(first)) break;
      await scheduler.wait(wait);
      first = await memo.read();
    }
    if (first?.result) return first.result;
    if (isRunning(first))
      throw new Problem("storage_unavailable", "An earlier try is still under way. Retry shortly.");
  }
  const claim: Claim<Result> = { seed: first?.seed ?? seed };
  try {
    claim.result = await work(claim.seed);
    return claim.result;
  } finally {
    // The caller is better served by the real result than by a failure to remember it.
    await memo.replace(claim).catch(() => {});
  }
}
