import type { AutomaticReason } from "../contract/endpoints.js";
import type { Notice } from "../contract/notices.js";
import { iso } from "../lib/time.js";
import type { EndpointSnapshot, Streak } from "./snapshot.sql.js";
import type { Deadlines } from "./streak.js";

type Subject = Pick<Notice["data"], "tenant_id" | "endpoint_id" | "url">;

export function subjectOf(endpoint: Pick<EndpointSnapshot, "placement" | "id" | "url">): Subject {
  return { tenant_id: endpoint.placement.tenantId, endpoint_id: endpoint.id, url: endpoint.url };
}

export function failingNotice(endpoint: EndpointSnapshot, deadlines: Deadlines): Notice {
  const { environment, streakEpoch } = endpoint;
  const data = {
    ...subjectOf(endpoint),
    failing_since: iso(deadlines.failingSince),
    disable_at: iso(deadlines.disableAt),
  };
  return { type: "endpoint.failing", environment, streakEpoch, data };
}

export function disabledNotice(endpoint: EndpointSnapshot, reason: AutomaticReason): Notice {
  const { environment, streakEpoch } = endpoint;
  const data = { ...subjectOf(endpoint), reason };
  return { type: "endpoint.disabled", environment, streakEpoch, data };
}

/** Announces an endpoint's recovery only if a warning about its failures went out. */
export function recoveredNotices(
  endpoint: EndpointSnapshot,
  { warned, failingSince }: Streak,
): Notice[] {
  if (!warned || failingSince === null) return [];
  const { environment, streakEpoch } = endpoint;
  const data = { ...subjectOf(endpoint), failing_since: iso(failingSince) };
  return [{ type: "endpoint.recovered", environment, streakEpoch, data }];
}
