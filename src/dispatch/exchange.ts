import type { SQL } from "drizzle-orm";
import type { EndpointId } from "../contract/ids.js";
import type { Notice } from "../contract/notices.js";
import { log } from "../lib/log.js";
import type { Shard } from "../store/databases.js";
import { bulkStep } from "../store/shard/bulk-changes.js";
import { recordNotice } from "../store/shard/notices.js";
import { recordOutcomes, recordStreak } from "../store/shard/outcomes.js";
import type { NewDelivery } from "../store/shard/publishing.js";
import {
  type DueDelivery,
  decodeView,
  type PageRequest,
  selectPage,
  selectView,
  type View,
} from "../store/shard/queue.js";
import type { Verdict } from "./judge.js";

export interface Exchange {
  endpointId: EndpointId;
  /** The view before this exchange, if this turn has read one. */
  known: View | null;
  verdicts: Verdict[];
  /** Those of the verdicts included. */
  notices: Notice[];
  byMail: boolean;
  page: PageRequest;
}

export interface Exchanged {
  view: View | null;
  page: DueDelivery[];
  /** The operator's endpoints that were given a notice. */
  notified: EndpointId[];
}

/** Writes the streak unless it stands as it is stored, which is the usual case. */
function streakStatements({ endpointId, known, verdicts }: Exchange): SQL[] {
  const epoch = Math.max(...verdicts.map((verdict) => verdict.epoch));
  const streak = verdicts.findLast((verdict) => verdict.epoch === epoch)?.streak;
  if (!streak || JSON.stringify(streak) === JSON.stringify(known?.streak)) return [];
  return [recordStreak(endpointId, epoch, streak)];
}

function logRecorded({ endpointId, verdicts, notices }: Exchange): void {
  const delivered = verdicts.filter((verdict) => !verdict.attempt.error);
  if (delivered.length > 0) {
    const ids = delivered.map((verdict) => verdict.deliveryId);
    log("info", "deliveries.delivered", { endpoint_id: endpointId, delivery_ids: ids });
  }
  for (const { deliveryId, attempt } of verdicts) {
    if (!attempt.error) continue;
    const { number, error, status_code, duration_ms } = attempt;
    const fields = { attempt: number, error, status_code, duration_ms };
    log("warn", "delivery.failed", { endpoint_id: endpointId, delivery_id: deliveryId, ...fields });
  }
  for (const { type, data } of notices) {
    log("warn", type, { endpoint_id: endpointId, tenant_id: data.tenant_id });
  }
}

/** One round trip to D1: records what happened, then reads what to do next. Safe to repeat. */
export async function exchange(shard: Shard, request: Exchange): Promise<Exchanged> {
  const { endpointId, known, verdicts } = request;
  const notices = request.notices.map((notice) => recordNotice(notice, request.byMail));
  const view = selectView(endpointId);
  const page = request.page.limit > 0 ? selectPage(endpointId, request.page) : undefined;
  const statements = [
    ...notices.flatMap((notice) => notice.all),
    ...(verdicts.length > 0 ? recordOutcomes(endpointId, verdicts) : []),
    ...streakStatements(request),
    ...(known?.hasBulkChange ? bulkStep(endpointId) : []),
    view,
    ...(page ? [page] : []),
  ];
  const results = await shard.batch(statements);
  const rowsOf = <Row>(statement: SQL | undefined): Row[] =>
    (statement ? results[statements.indexOf(statement)] : []) as Row[];
  logRecorded(request);
  return {
    view: decodeView(rowsOf(view)),
    page: rowsOf<DueDelivery>(page),
    notified: notices
      .flatMap((notice) => rowsOf<NewDelivery>(notice.deliveries))
      .map((delivery) => delivery.endpointId),
  };
}
