import type { FC } from "hono/jsx";
import type { Delivery } from "../../contract/deliveries.js";
import { asArchived } from "../../features/history/delivery-log.js";
import { useAccount } from "../ui.js";
import { AttemptList } from "./attempts.js";
import { labelsById } from "./endpoint-label.js";
import { Card } from "./parts.js";
import { StateBadge } from "./state-badge.js";

/** An archived delivery has no page of its own, so its attempts are shown with its event. */
export const ArchivedDeliveries: FC<{ deliveries: Delivery[] }> = ({ deliveries }) => {
  const { t, endpoints } = useAccount();
  const labels = labelsById(endpoints);
  if (deliveries.length === 0) {
    return (
      <Card title={t.nav.deliveries}>
        <p class="muted">{t.eventPage.unmatched}</p>
      </Card>
    );
  }
  return (
    <>
      {deliveries.map((delivery) => {
        const { id, endpoint_id, attempts, attempt_count: count } = delivery;
        return (
          <Card
            title={labels[endpoint_id] ?? t.deliveries.deletedEndpoint}
            aside={
              <span>
                <StateBadge delivery={asArchived(delivery)} />
              </span>
            }
          >
            <p class="muted">
              {t.delivery.id}: <code>{id}</code>
              {count > attempts.length && (
                <small>{t.delivery.onlyLast(attempts.length, count)}</small>
              )}
            </p>
            <AttemptList delivery={delivery} />
          </Card>
        );
      })}
    </>
  );
};
