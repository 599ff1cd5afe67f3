import { causeOf, log } from "../lib/log.js";
import { SECOND } from "../lib/time.js";
import { within } from "../lib/within.js";
import { openDirectory, openShard, type Shard } from "../platform/d1/databases.js";
import type { Env } from "../platform/env.js";
import type { TaskName } from "../platform/objects.js";
import { planOf } from "../platform/plan.js";
import { type Allowance, AT_ONCE, type NextStepAt, type TaskContext } from "../platform/task.js";
import { TASKS } from "./tasks.js";

type Name = keyof typeof TASKS;

/** These queries are kept for opening the databases, which a new isolate may have to migrate. */
const OPENING_QUERIES = 12;
/** After this long an invocation ends, well within its 30 s of CPU. */
const WORKING_TIME = 10 * SECOND;
/** A step that takes longer, as on a stalled database, is abandoned. Guards make its late writes safe. */
const LONGEST_STEP = 15 * SECOND;
/** The keeper rests this many times as long as a step took, which leaves the shard mostly to publishing. */
const REST_RATIO = 2;
const LONGEST_REST = SECOND;
/** A task that fails is tried again this soon, a few times, and then waits for the next round. */
const RETRY_AFTER = 2 * SECOND;
const RETRIES = 3;

interface QueuedTask {
  dueAt: number;
  failures: number;
  /** The task was asked for again while under way, so the rows that it has passed may have new work. */
  mustRerun: boolean;
}

/** A round holds the tasks that one shard is due. They take turns, a step each, until all are done. */
export class Round {
  readonly #queue = new Map<Name, QueuedTask>();

  constructor(
    private readonly env: Env,
    private readonly shardName: string,
  ) {}

  /** Asks for one task, or for all. */
  add(only?: TaskName): void {
    for (const name of only ? [only] : (Object.keys(TASKS) as Name[])) {
      this.#queue.set(name, { dueAt: AT_ONCE, failures: 0, mustRerun: this.#queue.has(name) });
    }
  }

  /** Returns when the next step is due, or null if the round is over. */
  get dueAt(): NextStepAt {
    const times = [...this.#queue.values()].map(({ dueAt }) => dueAt);
    return times.length > 0 ? Math.min(...times) : null;
  }

  /** Takes steps until none is due, or the invocation's allowance or time runs out. It never throws. */
  async run(): Promise<void> {
    const { queries, wakes } = planOf(this.env);
    const left = { queries: queries - OPENING_QUERIES, wakes };
    const endsAt = Date.now() + WORKING_TIME;
    while (Date.now() < endsAt) {
      const name = this.#nextTask(left);
      if (!name) return;
      const startedAt = Date.now();
      const next = await this.#step(name, left);
      if (next !== null && !TASKS[name].isUrgent) {
        await scheduler.wait(Math.min(REST_RATIO * (Date.now() - startedAt), LONGEST_REST));
      }
    }
  }

  #nextTask(left: Allowance): Name | undefined {
    return [...this.#queue].find(([name, { dueAt }]) => {
      const { cost } = TASKS[name];
      return dueAt <= Date.now() && cost.queries <= left.queries && cost.wakes <= left.wakes;
    })?.[0];
  }

  async #step(name: Name, left: Allowance): Promise<NextStepAt> {
    let next: NextStepAt;
    let failures = 0;
    try {
      const step = this.#open(left).then((context) => TASKS[name].step(context));
      const result = await within(LONGEST_STEP, step);
      if (result === undefined) throw new Error("a database did not answer in time");
      next = result;
    } catch (error) {
      log("error", "cron.failed", { task: name, shard: this.shardName, cause: causeOf(error) });
      failures = (this.#queue.get(name)?.failures ?? 0) + 1;
      next = failures <= RETRIES ? Date.now() + RETRY_AFTER : null;
    }
    const mustRerun = this.#queue.get(name)?.mustRerun ?? false;
    const hasEnded = next !== AT_ONCE && failures === 0;
    // Deleting the task and adding it again sends it to the back of the line.
    this.#queue.delete(name);
    if (hasEnded && mustRerun)
      this.#queue.set(name, { dueAt: AT_ONCE, failures, mustRerun: false });
    else if (next !== null) this.#queue.set(name, { dueAt: next, failures, mustRerun });
    return failures > 0 ? null : next;
  }

  async #open(left: Allowance): Promise<TaskContext> {
    const { env } = this;
    const open = async (name: string): Promise<Shard> =>
      (await openShard(env, name)).with({ meter: left });
    const directory = (await openDirectory(env)).with({ meter: left });
    return { env, directory, shard: await open(this.shardName), left, open };
  }
}
