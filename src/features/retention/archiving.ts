import { causeOf, log } from "../../lib/log.js";
import { DAY } from "../../lib/time.js";
import { failedGuard } from "../../platform/d1/guards.js";
import { planOf } from "../../platform/plan.js";
import type { TaskContext } from "../../platform/task.js";
import { bucketOf } from "../archive/bucket.js";
import { LONGEST_SPAN } from "../archive/segment.js";
import { expireSegments } from "../archive/segments.sql.js";
import { writeSegment } from "../archive/writing.js";
import type { Pass } from "./pass.js";
import {
  advancePass,
  assertPrunable,
  deleteExpired,
  type ExpiredEvent,
  endPassStatements,
  findExpired,
  noteArchiveFailure,
} from "./retention.sql.js";

/* A pass of an account with `archive_days` writes one segment in each step, in place of just deleting. */

const EVENTS_PER_STEP = 2000;
/** This counts the events and the deliveries that a step deletes in one transaction. */
const ROWS_PER_STEP = 4000;
/** An event or a delivery takes about this much of a line, beside its body or its attempts. */
const ROW_BYTES = 250;
/** Events that would not fill a segment wait this long past their retention for more to join them. */
const LONGEST_WAIT = DAY;
/** An event with an exhausted delivery stays in D1 this long, so that it can be recovered. */
const RECOVERABLE_FOR = 7 * DAY;

interface Limits {
  segmentBytes: number;
  /** The shard needs room, so nothing stays in it that could leave. */
  isFilling: boolean;
}

function fateOf(event: ExpiredEvent, pass: Pass, limits: Limits): "stay" | "archive" | "delete" {
  const age = Date.now() - event.receivedAt;
  if (event.isPending || event.isKept) return "stay";
  if (!event.isPublished || age > pass.keptFor) return "delete";
  return event.isExhausted && age < RECOVERABLE_FOR && !limits.isFilling ? "stay" : "archive";
}

interface Step {
  /** The pass moves on past these events. The other two lists are parts of this one. */
  passed: ExpiredEvent[];
  toArchive: ExpiredEvent[];
  toDelete: ExpiredEvent[];
  isLast: boolean;
  /** If the pass ends early to let a segment fill, it must go on by this time. */
  dueBy?: number;
}

/** Takes the first events that fit in one segment, and always at least one, unless they had better wait. */
function planStep(found: ExpiredEvent[], pass: Pass, limits: Limits): Step {
  const step: Step = { passed: [], toArchive: [], toDelete: [], isLast: false };
  let [rows, bytes] = [0, 0];
  for (const event of found) {
    const span = event.receivedAt - (step.toArchive[0] ?? event).receivedAt;
    if (rows >= ROWS_PER_STEP || bytes >= limits.segmentBytes || span > LONGEST_SPAN) return step;
    const fate = fateOf(event, pass, limits);
    step.passed.push(event);
    rows += 1 + event.deliveries;
    if (fate === "delete") step.toDelete.push(event);
    if (fate !== "archive") continue;
    step.toArchive.push(event);
    bytes += event.bytes + ROW_BYTES * (1 + event.deliveries);
  }
  if (found.length === EVENTS_PER_STEP) return step;

  const [oldest] = step.toArchive;
  const dueBy = (oldest?.receivedAt ?? 0) + pass.period + LONGEST_WAIT;
  if (!oldest || limits.isFilling || dueBy <= Date.now()) return { ...step, isLast: true };
  const passed = step.passed.slice(0, step.passed.indexOf(oldest));
  return { passed, toArchive: [], toDelete: step.toDelete, isLast: true, dueBy };
}

async function takeStep(
  { env, shard }: TaskContext,
  pass: Pass,
  isFilling: boolean,
): Promise<void> {
  // A missing binding is reported at once, and not only when a segment is ready.
  bucketOf(env);
  const [found = []] = await findExpired(shard, [pass], EVENTS_PER_STEP);
  const step = planStep(found, pass, { segmentBytes: planOf(env).segmentBytes, isFilling });
  const guard = assertPrunable(shard, [pass]);
  const finishing = await writeSegment(env, { ...pass.account, shard }, step.toArchive, [guard]);
  await shard.batch([
    guard,
    ...finishing,
    ...deleteExpired(step.toDelete),
    ...advancePass(pass, step.passed),
    ...(step.isLast
      ? endPassStatements(pass, step.dueBy)
      : [expireSegments(pass.account, pass.keptFor)]),
  ]);
}

/** Takes one step of the pass. If that fails, nothing is pruned, and the cause is kept for health to show. */
export async function archiveStep(
  context: TaskContext,
  pass: Pass,
  isFilling: boolean,
): Promise<void> {
  try {
    await takeStep(context, pass, isFilling);
  } catch (error) {
    // The tenant or its events have changed, and the next step will see how.
    if (failedGuard(error, "wrong_shard") || failedGuard(error, "superseded")) return;
    const cause = causeOf(error).slice(0, 200);
    log("error", "archive.failed", { tenant_id: pass.account.tenantId, cause });
    await noteArchiveFailure(context.shard, pass, cause);
  }
}
