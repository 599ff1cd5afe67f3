import type { FC } from "hono/jsx";
import type { Page } from "../../contract/common.js";
import type { Miss, UnmatchedEvent } from "../../features/history/unmatched.js";
import type { TenantNames } from "../../features/tenants/details.js";
import { iso } from "../../lib/time.js";
import { homeOf, useUi } from "../ui.js";
import { endpointLabel } from "./endpoint-label.js";
import { Card, Table, TimeCell } from "./parts.js";
import { TenantLink } from "./tenant-link.js";

/** In a table's row. The event's own page names them all. */
const MISSES_IN_A_ROW = 3;

/** Why each endpoint didn't get an event. `home` is the account's. */
export const Misses: FC<{ misses: Miss[]; home: string; most?: number }> = ({
  misses,
  home,
  most = Infinity,
}) => {
  const { t, place } = useUi();
  const words = t.untaken;
  const endpoints = misses.map((miss) => ({ ...miss, id: miss.endpointId }));
  return (
    <ul class="changes">
      {endpoints.slice(0, most).map((endpoint) => (
        <li>
          <a class="aside" href={`${home}/endpoints/${endpoint.id}`}>
            {endpointLabel(endpoint, place?.endpoints ?? endpoints)}
          </a>{" "}
          {words.reasons[endpoint.reason]}
        </li>
      ))}
      {misses.length > most && <li>{words.moreEndpoints(misses.length - most)}</li>}
    </ul>
  );
};

const Why: FC<UnmatchedEvent> = (event) => {
  const { t } = useUi();
  if (event.isWithdrawn) return <>{t.delivery.withdrawn}</>;
  if (event.misses.length === 0) return <>{t.untaken.noEndpoint}</>;
  return <Misses misses={event.misses} home={homeOf(event)} most={MISSES_IN_A_ROW} />;
};

interface UntakenProps {
  page: Page<UnmatchedEvent>;
  /** Given if the events are of several tenants. */
  tenants?: TenantNames;
  /** The events missed one endpoint, and may have gone to others. */
  ofOneEndpoint?: boolean;
}

export const UntakenEvents: FC<UntakenProps> = ({
  ofOneEndpoint,
  page: { data, has_more },
  tenants,
}) => {
  const { t } = useUi();
  const words = t.untaken;
  if (data.length === 0) return null;
  const { event, reference } = t.deliveries;
  const owner = tenants ? [t.audit.tenant] : [];
  return (
    <Card
      title={ofOneEndpoint ? words.titleOfOne : words.title}
      aside={has_more && <small>{words.onlyLatest(data.length)}</small>}
    >
      <Table headings={[event, reference, ...owner, words.why, t.eventPage.published]}>
        {data.map((one) => (
          <tr>
            <td class="type">
              <a href={`${homeOf(one)}/events/${encodeURIComponent(one.id)}`}>{one.type}</a>
            </td>
            <td>{one.reference}</td>
            {tenants && (
              <td class="whole who">
                <TenantLink id={one.tenantId} environment={one.environment} names={tenants} />
              </td>
            )}
            <td class="whole">
              <Why {...one} />
            </td>
            <TimeCell at={iso(one.receivedAt)} />
          </tr>
        ))}
      </Table>
    </Card>
  );
};
