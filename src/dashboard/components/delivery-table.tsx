import type { FC } from "hono/jsx";
import type { Attempt } from "../../contract/deliveries.js";
import type { LoggedDelivery } from "../../features/history/delivery-log.js";
import { useAccount } from "../ui.js";
import type { Words } from "../words/index.js";
import { labelsById } from "./endpoint-label.js";
import { Table, TimeCell } from "./parts.js";
import { StateBadge } from "./state-badge.js";

export function resultOf(
  t: Words,
  { status_code, error }: Pick<Attempt, "status_code" | "error">,
): string {
  // A service may refuse an event within a 200, which at a glance would read as a success.
  const isMisleading = error && status_code !== null && status_code < 300;
  return [status_code && !isMisleading && `HTTP ${status_code}`, error && t.errors[error]]
    .filter(Boolean)
    .join(" · ");
}

/** Returns a service's own name for a failure, such as QueueDoesNotExist. */
function errorCodeOf({ status_code, error_detail }: Attempt): string | undefined {
  return status_code ? /^[A-Z][\w.]{0,63}(?=:|$)/.exec(error_detail ?? "")?.[0] : undefined;
}

export function lastResultOf(t: Words, { attempts, status, isInFlight }: LoggedDelivery): string {
  const last = attempts.at(-1);
  if (last) return [resultOf(t, last), errorCodeOf(last)].filter(Boolean).join(" · ");
  return status === "pending" && !isInFlight ? t.deliveries.notTried : "–";
}

interface DeliveryTableProps {
  deliveries: LoggedDelivery[];
  ofOneEndpoint?: boolean;
  ofOneEvent?: boolean;
}

export const DeliveryTable: FC<DeliveryTableProps> = ({
  deliveries,
  ofOneEndpoint,
  ofOneEvent,
}) => {
  const { t, basePath, endpoints } = useAccount();
  const words = t.deliveries;
  const labels = labelsById(endpoints);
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
        const path = `${basePath}/deliveries/${delivery.id}`;
        const label = labels[delivery.endpoint_id] ?? words.deletedEndpoint;
        return (
          <tr>
            <td>
              <StateBadge delivery={delivery} />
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
            {!ofOneEvent && <TimeCell at={delivery.created_at} />}
          </tr>
        );
      })}
    </Table>
  );
};
