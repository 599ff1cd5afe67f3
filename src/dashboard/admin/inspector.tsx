import { Hono } from "hono";
import type { FC } from "hono/jsx";
import type { Inspection } from "../../contract/endpoints.js";
import { inspectEndpoint } from "../../operations/endpoints.js";
import { endpointLabel } from "../components/endpoint-label.js";
import { Page } from "../components/layout.js";
import { Card, Facts } from "../components/parts.js";
import { operatorOnly } from "../guards.js";
import { usePlace } from "../ui.js";
import { type PageEnv, render, type VisitedEndpoint, visitedEndpoint } from "../visit.js";

const Inspector: FC<VisitedEndpoint & { inspection: Inspection }> = ({
  endpoint,
  path,
  inspection,
}) => {
  const { t, format, endpoints } = usePlace();
  const words = t.inspector;
  const { state, waiting_for: reason, alarm_at: alarmAt, last_error: lastError } = inspection;
  const when = (time: string | null): string => (time ? format.timeAndDistance(time) : t.nav.none);
  const doing = (): string => {
    if (inspection.in_flight > 0) return words.sending;
    if (!reason) return state === "disabled" ? words.disabled : words.idle;
    return alarmAt
      ? words.until(words.waitingFor[reason], when(alarmAt))
      : `${words.waitingFor[reason]}.`;
  };
  return (
    <Page
      title={t.endpoint.inspect}
      subtitle={words.intro}
      about={endpoint.id}
      refresh="fast"
      narrow
    >
      <p>
        <a href={path}>{endpointLabel(endpoint, endpoints)}</a>
      </p>
      <div id="inspection" data-live>
        <Card title={words.states[state]}>
          <p class="notice plain">{doing()}</p>
          <Facts
            facts={[
              [words.alarm, when(alarmAt)],
              [words.inFlight, format.number(inspection.in_flight)],
              [t.endpoint.pending, format.number(inspection.pending)],
              [words.nextAttempt, when(inspection.next_attempt_at)],
              [words.failures, format.number(inspection.consecutive_failures)],
              [words.failingSince, inspection.failing_since && when(inspection.failing_since)],
              [t.endpoint.disableAt, inspection.disable_at && when(inspection.disable_at)],
              [words.lastSuccess, when(inspection.last_success_at)],
              [words.lastError, lastError ? t.errors[lastError] : t.nav.none],
            ]}
          />
        </Card>
      </div>
    </Page>
  );
};

export const inspectorPages = new Hono<PageEnv>().get("/:id/inspector", operatorOnly, async (c) => {
  const visited = visitedEndpoint(c);
  return render(
    c,
    <Inspector
      {...visited}
      inspection={await inspectEndpoint(c.var.account, visited.endpoint.id)}
    />,
  );
});
