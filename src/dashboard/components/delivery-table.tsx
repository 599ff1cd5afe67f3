import type { FC } from "hono/jsx";
import type { Attempt, Delivery, DeliveryStatus } from "../../contract/deliveries.js";
import { usePlace, useUi } from "../ui.js";
import type { Words } from "../words/index.js";
import { endpointLabel } from "./endpoint-label.js";
import { Table, Time } from "./parts.js";

export const TONES: Record<DeliveryStatus, string> = {
  delivered: "good",
  pending: "warn",
  exhausted: "bad",
  canceled: "plain",
};

export const StatusBadge: FC<{ status: DeliveryStatus }> = ({ status }) => (
  <span class={`badge ${TONES[status]}`}>{useUi().t.status[status]}</span>
);

export function resultOf(t: Words, { status_code, error }: Attempt): string {
  return [status_code && `HTTP ${status_code}`, error && t.errors[error]]
    .filter(Boolean)
    .join(" · ");
}

export const DeliveryTable: FC<{ deliveries: Delivery[]; ofOneEndpoint?: boolean }> = ({
  deliveries,
  ofOneEndpoint,
}) => {
  const { t, home, endpoints } = usePlace();
  const words = t.deliveries;
  const urls = new Map(endpoints.map((one) => [one.id, endpointLabel(one, endpoints)]));
  return (
    <Table
      headings={[
        words.status,
        words.event,
        words.reference,
        ...(ofOneEndpoint ? [] : [words.endpoint]),
        words.result,
        words.created,
      ]}
    >
      {deliveries.map(
        ({ id, status, event_type, reference, endpoint_id, attempts, created_at }) => {
          const last = attempts.at(-1);
          return (
            <tr>
              <td>
                <StatusBadge status={status} />
              </td>
              <td class="type">
                <a href={`${home}/deliveries/${id}`}>{event_type}</a>
              </td>
              <td>{reference}</td>
              {!ofOneEndpoint && (
                <td class="whole muted">{urls.get(endpoint_id) ?? words.deletedEndpoint}</td>
              )}
              <td class={ofOneEndpoint ? "whole" : undefined}>
                {last ? resultOf(t, last) : words.notTried}
              </td>
              <td class="muted">
                <Time at={created_at} />
              </td>
            </tr>
          );
        },
      )}
    </Table>
  );
};
