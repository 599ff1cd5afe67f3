import { Hono } from "hono";
import type { FC } from "hono/jsx";
import type { Attempt, Delivery } from "../../contract/deliveries.js";
import type { Endpoint } from "../../contract/endpoints.js";
import { DeliveryId } from "../../contract/ids.js";
import { parse } from "../../contract/parse.js";
import { SECOND } from "../../lib/time.js";
import { cancelDelivery, getDelivery, resendDelivery } from "../../operations/deliveries.js";
import { getRequestBody } from "../../operations/events.js";
import { resultOf, StatusBadge, TONES } from "../components/delivery-table.js";
import { endpointLabel } from "../components/endpoint-label.js";
import { Action } from "../components/forms.js";
import { Page } from "../components/layout.js";
import type { Pace } from "../components/live.js";
import { Card, Code, CopyButton, Facts, Time } from "../components/parts.js";
import { done, perform } from "../forms/submit.js";
import { homeOf, usePlace, useUi } from "../ui.js";
import { type PageEnv, render } from "../visit.js";
import type { Words } from "../words/index.js";

const CAUSE_OF_STATUS: Record<number, keyof Words["causes"]> = {
  401: "refused",
  403: "refused",
  404: "missing",
  405: "missing",
  429: "busy",
};

function causeOf(t: Words, attempt: Attempt | undefined): string | null {
  return attempt?.error
    ? t.causes[CAUSE_OF_STATUS[attempt.status_code ?? 0] ?? attempt.error]
    : null;
}

/** What became of the delivery, why, and what happens next. */
const Outcome: FC<{ delivery: Delivery; endpoint?: Endpoint }> = ({ delivery, endpoint }) => {
  const { t, format } = useUi();
  const { status, attempts, next_attempt_at: next } = delivery;
  const summary = (): string => {
    if (!endpoint && status !== "delivered") return t.delivery.orphaned;
    if (status !== "pending") return t.delivery[status];
    if (endpoint?.status === "disabled") return t.delivery.held;
    return next && Date.parse(next) > Date.now()
      ? t.delivery.retry(format.timeAndDistance(next))
      : t.delivery.queued;
  };
  return (
    <p class={`notice ${TONES[status]}`}>
      <strong>{summary()}</strong> {status !== "delivered" && causeOf(t, attempts.at(-1))}
    </p>
  );
};

const Attempts: FC<{ delivery: Delivery }> = ({ delivery: { attempts, attempt_count: count } }) => {
  const { t, format } = useUi();
  return (
    <Card
      title={t.delivery.attempts}
      aside={
        count > attempts.length && <small>{t.delivery.onlyLast(attempts.length, count)}</small>
      }
    >
      {count === 0 && <p class="muted">{t.delivery.noAttempts}</p>}
      {attempts.toReversed().map((attempt) => (
        <div class="attempt stack">
          <div class="row">
            <h3>{t.delivery.attempt(attempt.number)}</h3>
            <span class={`badge ${attempt.error ? "bad" : "good"}`}>{resultOf(t, attempt)}</span>
            <span class="muted">
              <Time at={attempt.started_at} /> · {format.number(attempt.duration_ms)} ms
            </span>
          </div>
          {(attempt.response_body || attempt.error_detail) && (
            <pre>{attempt.response_body || attempt.error_detail}</pre>
          )}
        </div>
      ))}
    </Card>
  );
};

/** Often while an attempt is due, and then seldom. */
function refreshOf({ next_attempt_at: next }: Delivery): Pace | undefined {
  if (!next) return undefined;
  const wait = Date.parse(next) - Date.now();
  return Math.abs(wait) < 30 * SECOND ? "fast" : "slow";
}

const DeliveryPage: FC<{ delivery: Delivery; body: string }> = ({ delivery, body }) => {
  const { t, home, endpoints, canWrite } = usePlace();
  const endpoint = endpoints.find(({ id }) => id === delivery.endpoint_id);
  const path = `${home}/deliveries/${delivery.id}`;
  const actions = canWrite && endpoint && (
    <>
      <Action to={`${path}/resend`} label={t.delivery.resend} look="primary" />
      {delivery.status === "pending" && <Action to={`${path}/cancel`} label={t.delivery.cancel} />}
    </>
  );
  return (
    <Page
      title={delivery.event_type}
      actions={actions}
      about={delivery.endpoint_id}
      refresh={refreshOf(delivery)}
    >
      <div id="outcome" role="status" data-live>
        <Outcome delivery={delivery} endpoint={endpoint} />
      </div>
      <div class="columns">
        <div class="stack">
          <div id="attempts" data-live>
            <Attempts delivery={delivery} />
          </div>
          <Card title={t.delivery.body} aside={<CopyButton source="body" />}>
            <Code id="body" text={body} />
          </Card>
        </div>
        <div id="facts" class="card" data-live>
          <Facts
            facts={[
              [t.deliveries.status, <StatusBadge status={delivery.status} />],
              [t.deliveries.reference, delivery.reference],
              [
                t.deliveries.endpoint,
                endpoint ? (
                  <a href={`${home}/endpoints/${endpoint.id}`}>
                    {endpointLabel(endpoint, endpoints)}
                  </a>
                ) : (
                  t.deliveries.deletedEndpoint
                ),
              ],
              [t.deliveries.created, <Time at={delivery.created_at} />],
              [t.delivery.eventId, <code>{delivery.event_id}</code>],
              [t.delivery.id, <code>{delivery.id}</code>],
            ]}
          />
        </div>
      </div>
    </Page>
  );
};

export const deliveryPages = new Hono<PageEnv>()
  .get("/:id", async (c) => {
    const delivery = await getDelivery(c.var.account, parse(DeliveryId, c.req.param("id")));
    return render(
      c,
      <DeliveryPage
        delivery={delivery}
        body={delivery.withdrawn ? "" : await getRequestBody(c.var.account, delivery.event_id)}
      />,
    );
  })
  .post("/:id/resend", (c) =>
    perform(c, c.req.path.replace(/\/\w+$/, ""), async () => {
      const { id } = await resendDelivery(c.var.account, parse(DeliveryId, c.req.param("id")));
      return done(`${homeOf(c.var.account)}/deliveries/${id}`, c.var.ui.t.deliveryDone.resent);
    }),
  )
  .post("/:id/cancel", (c) =>
    perform(c, c.req.path.replace(/\/\w+$/, ""), async () => {
      const { id } = await cancelDelivery(c.var.account, parse(DeliveryId, c.req.param("id")));
      return done(`${homeOf(c.var.account)}/deliveries/${id}`, c.var.ui.t.deliveryDone.canceled);
    }),
  );
