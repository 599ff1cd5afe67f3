import type { FC } from "hono/jsx";
import type { Attempt, Delivery, DeliveryStatus } from "../../contract/deliveries.js";
import { fateOfResend, hasArrived } from "../delivery-story.js";
import { usePlace, useUi } from "../ui.js";
import type { Words } from "../words/index.js";
import { endpointLabel } from "./endpoint-label.js";
import { Table, Time } from "./parts.js";

const TONES: Record<DeliveryStatus, string> = {
  delivered: "good",
  pending: "warn",
  exhausted: "bad",
  canceled: "plain",
};

export function toneOf(delivery: Delivery): string {
  return hasArrived(delivery) ? "good" : TONES[delivery.withdrawn ? "canceled" : delivery.status];
}

function statusTextOf(t: Words, delivery: Delivery): string {
  if (hasArrived(delivery)) return t.status.delivered;
  if (delivery.withdrawn) return t.deliveries.withdrawn;
  const isRetrying = delivery.status === "pending" && delivery.attempt_count > 0;
  return isRetrying ? t.deliveries.retrying : t.status[delivery.status];
}

/** An event that has arrived stays delivered, with a note of what happened to it afterwards. */
export const StatusBadge: FC<{ delivery: Delivery }> = ({ delivery }) => {
  const { t } = useUi();
  const resend = fateOfResend(delivery);
  const note = delivery.withdrawn ? t.deliveries.withdrawn : resend && t.deliveries.resend[resend];
  return (
    <>
      <span class={`badge ${toneOf(delivery)}`}>{statusTextOf(t, delivery)}</span>{" "}
      {note && hasArrived(delivery) && <span class="badge">{note}</span>}
    </>
  );
};

export function resultOf(
  t: Words,
  { status_code, error }: Pick<Attempt, "status_code" | "error">,
): string {
  return [status_code && `HTTP ${status_code}`, error && t.errors[error]]
    .filter(Boolean)
    .join(" · ");
}

export function lastResultOf(t: Words, { attempts, status }: Delivery): string {
  const last = attempts.at(-1);
  if (last) return resultOf(t, last);
  return status === "pending" ? t.deliveries.notTried : "–";
}

interface DeliveryTableProps {
  deliveries: Delivery[];
  ofOneEndpoint?: boolean;
  ofOneEvent?: boolean;
}

export const DeliveryTable: FC<DeliveryTableProps> = ({
  deliveries,
  ofOneEndpoint,
  ofOneEvent,
}) => {
  const { t, home, endpoints } = usePlace();
  const words = t.deliveries;
  const labels = new Map(endpoints.map((one) => [one.id, endpointLabel(one, endpoints)]));
  return (
    <Table
      headings={[
        words.status,
        ...(ofOneEvent ? [] : [words.event, words.reference]),
        ...(ofOneEndpoint ? [] : [words.endpoint]),
        words.result,
        ...(ofOneEvent ? [] : [words.created]),
      ]}
    >
      {deliveries.map((delivery) => {
        const path = `${home}/deliveries/${delivery.id}`;
        const label = labels.get(delivery.endpoint_id) ?? words.deletedEndpoint;
        return (
          <tr>
            <td>
              <StatusBadge delivery={delivery} />
            </td>
            {!ofOneEvent && (
              <>
                <td class="type">
                  <a href={path}>{delivery.event_type}</a>
                </td>
                <td>{delivery.reference}</td>
              </>
            )}
            {!ofOneEndpoint && (
              <td class="whole muted">{ofOneEvent ? <a href={path}>{label}</a> : label}</td>
            )}
            <td class={ofOneEndpoint ? "whole" : undefined}>{lastResultOf(t, delivery)}</td>
            {!ofOneEvent && (
              <td class="muted">
                <Time at={delivery.created_at} />
              </td>
            )}
          </tr>
        );
      })}
    </Table>
  );
};
