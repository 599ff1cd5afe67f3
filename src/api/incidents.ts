import { AdminRecoverInput } from "../contract/deliveries.js";
import { EventId } from "../contract/ids.js";
import { JobOrMatched } from "../contract/jobs.js";
import { AdminWithdrawInput, WithdrawInput, Withdrawn } from "../contract/withdrawals.js";
import { recoverAcrossTenants } from "../features/recovery/recovery.js";
import * as withdrawal from "../features/withdrawal/withdrawal.js";
import { byId, platformRoute, type Route, StartedJob, tenantRoute } from "./route.js";

const STARTS_JOB = { method: "post", status: 202, result: JobOrMatched } as const;

export const incidentRoutes: Route[] = [
  tenantRoute(
    {
      name: "withdrawEvent",
      method: "post",
      path: "/v1/events/{id}/withdraw",
      params: byId(EventId),
      summary: "Withdraw an event",
      description:
        "Final. It cancels what is pending, and erases the event's data, its reference and the receivers' answers. Safe to repeat. If it must search the archive, it answers 202 with a job.",
      startsJobIf: "The archive has to be searched",
      needs: "events:write",
      result: Withdrawn,
    },
    async (ctx, { params }) => {
      const result = await withdrawal.withdrawEvent(ctx, params.id);
      return "withdrawn" in result ? result : new StartedJob(result);
    },
  ),
  tenantRoute(
    {
      ...STARTS_JOB,
      name: "withdrawEvents",
      path: "/v1/events/withdraw",
      summary: "Withdraw events by reference, or by type and period",
      needs: "events:write",
      body: WithdrawInput,
    },
    (ctx, { body }) => withdrawal.withdrawEvents(ctx, body),
  ),
  platformRoute(
    {
      ...STARTS_JOB,
      name: "withdrawAcrossTenants",
      path: "/v1/admin/withdraw",
      summary: "Withdraw events across tenants",
      needs: "admin",
      body: AdminWithdrawInput,
    },
    (rt, { body }) => withdrawal.withdrawAcrossTenants(rt, body),
  ),
  platformRoute(
    {
      ...STARTS_JOB,
      name: "recoverAcrossTenants",
      path: "/v1/admin/recover",
      summary: "Queue a period's deliveries again, across tenants",
      needs: "admin",
      body: AdminRecoverInput,
    },
    (rt, { body }) => recoverAcrossTenants(rt, body),
  ),
];
