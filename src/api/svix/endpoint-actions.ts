import { z } from "zod";
import { hasOrderedPeriod, Time, UNTIL_BEFORE_SINCE } from "../../contract/common.js";
import type { RecoverInput } from "../../contract/deliveries.js";
import { EventTypeName } from "../../contract/events.js";
import type { JobId } from "../../contract/ids.js";
import { notFound } from "../../contract/problem.js";
import { examplesIn, findEventType } from "../../features/catalog/event-types.js";
import { countDeliveries } from "../../features/history/browsing.js";
import { getJob } from "../../features/jobs/jobs.js";
import type { Draft } from "../../features/publishing/render.js";
import { exampleDraft, sendTestEvent } from "../../features/publishing/test-events.js";
import { recoverEndpoint } from "../../features/recovery/recovery.js";
import { DAY, iso } from "../../lib/time.js";
import type { TenantContext } from "../../platform/runtime.js";
import { READ, type Route, WRITE } from "../route.js";
import { ONE_ENDPOINT, requireEndpoint } from "./endpoint-shapes.js";
import { SvixError } from "./errors.js";
import { fields } from "./fields.js";
import { MessageOut, renderMessage, requireMessage } from "./message-shapes.js";
import { appRoute, svixRoute } from "./route.js";
import { STATUS_OF, STATUSES } from "./statuses.js";
import { SvixTime, SvixTimeInQuery } from "./times.js";

const STATS_PERIOD = 28 * DAY;
const PING: Draft = { type: "svix.ping", data: '{"success":true}' };

const TaskOut = z
  .object({
    id: z.string(),
    status: z.enum(["running", "finished", "failed"]),
    task: z.enum(["endpoint.recover", "endpoint.replay"]),
    updatedAt: Time,
  })
  .meta({ id: "SvixTask" });
type Task = z.infer<typeof TaskOut>["task"];

/** A job doesn't record whether it is a recovery or a replay, so the prefix of the task's id does. */
const TASK_PREFIXES: Record<Task, string> = {
  "endpoint.recover": "qtask_c",
  "endpoint.replay": "qtask_p",
};

function recoveryRoute(
  task: Task,
  spec: { name: string; path: string; summary: string },
  choice: Pick<RecoverInput, "statuses" | "missing">,
): Route {
  const body = fields({ since: SvixTime, until: SvixTime.nullish() }).refine(
    ({ since, until }) => hasOrderedPeriod({ since, until: until ?? undefined }),
    UNTIL_BEFORE_SINCE,
  );
  return appRoute({ ...WRITE, ...spec, body, status: 202, result: TaskOut }, async (ctx, call) => {
    const { id } = await requireEndpoint(ctx, call.param("endpoint_id"));
    const { since, until } = call.body;
    const input = { since, until: until ?? undefined, ...choice };
    const { job_id } = await recoverEndpoint(ctx, id, input);
    const taskId = `${job_id}`.replace("job_", TASK_PREFIXES[task]);
    return { id: taskId, status: "running" as const, task, updatedAt: iso(Date.now()) };
  });
}

async function exampleOf(ctx: TenantContext, name: string, index: number): Promise<Draft> {
  if (name === PING.type) return PING;
  const type = await findEventType(ctx, name);
  if (!type) throw notFound("event type");
  if (index < examplesIn(type).length) return exampleDraft(ctx, name, index);
  const detail = "This type has no such example. Add one to its schema's examples.";
  throw new SvixError(400, "invalid_scheme", detail);
}

export const endpointActionRoutes: Route[] = [
  appRoute(
    {
      ...READ,
      name: "GetEndpointStats",
      path: `${ONE_ENDPOINT}/stats`,
      summary: "Count an endpoint's messages by status",
      query: fields({
        since: SvixTimeInQuery.optional().describe("Defaults to 28 days before until."),
        until: SvixTimeInQuery.optional(),
      }),
      result: z.record(z.enum(STATUSES), z.number().int()),
    },
    async (ctx, { param, query }) => {
      const { id } = await requireEndpoint(ctx, param("endpoint_id"));
      const to = query.until ? Date.parse(query.until) : Date.now();
      const from = query.since ? Date.parse(query.since) : to - STATS_PERIOD;
      if (from > to) throw new SvixError(400, "invalid_range", "since must not be after until.");
      const stats = { success: 0, pending: 0, fail: 0, sending: 0, canceled: 0 };
      for (const { state, count } of await countDeliveries(ctx, id, { from, to }))
        stats[STATUS_OF[state]] += count;
      return stats;
    },
  ),
  recoveryRoute(
    "endpoint.recover",
    {
      name: "Recover",
      path: `${ONE_ENDPOINT}/recover`,
      summary: "Send a period's failed messages again",
    },
    { statuses: ["pending", "exhausted"] },
  ),
  recoveryRoute(
    "endpoint.replay",
    {
      name: "ReplayMissing",
      path: `${ONE_ENDPOINT}/replay-missing`,
      summary: "Send the messages that an endpoint never had",
    },
    { statuses: [], missing: true },
  ),
  svixRoute(
    {
      ...READ,
      name: "GetTask",
      path: "/background-task/{task_id}",
      summary: "Follow a recovery or a replay",
      result: TaskOut.extend({ data: z.object({ messagesSent: z.number().int() }) }),
    },
    async (rt, { param, platform }) => {
      const id = param("task_id");
      const task = TaskOut.shape.task.options.find((name) => id.startsWith(TASK_PREFIXES[name]));
      if (!task) throw notFound("task");
      const job = await getJob(rt, platform, id.replace(TASK_PREFIXES[task], "job_") as JobId);
      const updatedAt = job.finished_at ?? job.created_at;
      return { id, status: job.status, task, updatedAt, data: { messagesSent: job.done } };
    },
  ),
  appRoute(
    {
      ...WRITE,
      name: "SendExample",
      path: `${ONE_ENDPOINT}/send-example`,
      summary: "Send a type's example",
      description:
        "A live key may send svix.ping only, since a receiver can't tell an example from a real event.",
      body: fields({ eventType: EventTypeName, exampleIndex: z.number().int().min(0).nullish() }),
      result: MessageOut,
    },
    async (ctx, { param, body }) => {
      const { id } = await requireEndpoint(ctx, param("endpoint_id"));
      const draft = await exampleOf(ctx, body.eventType, body.exampleIndex ?? 0);
      const { event_id } = await sendTestEvent(ctx, id, draft);
      return renderMessage(ctx, await requireMessage(ctx, event_id), true);
    },
  ),
];
