import type { FC } from "hono/jsx";
import type { Page } from "../../contract/common.js";
import type { Miss, UnmatchedEvent } from "../../features/history/unmatched.js";
import type { TenantNames } from "../../features/tenants/details.js";
import { iso } from "../../lib/time.js";
import { basePathOf, useUi } from "../ui.js";
import { endpointLabel } from "./endpoint-label.js";
import { Card, Table, TimeCell } from "./parts.js";
import { TenantLink } from "./tenant-link.js";

/** A table's row names at most this many endpoints. The event's own page names them all. */
const MISSES_IN_A_ROW = 3;

/** Says why each endpoint didn't get an event. */
export const Misses: FC<{ misses: Miss[]; basePath: string; most?: number }> = ({
  misses,
  basePath,
  most = Infinity,
}) => {
  const { t, account } = useUi();
  const words = t.unmatched;
  const endpoints = misses.map((miss) => ({ ...miss, id: miss.endpointId }));
  return (
    <ul class="changes">
      {endpoints.slice(0, most).map((endpoint) => (
        <li>
          <a class="aside" href={`${basePath}/endpoints/${endpoint.id}`}>
            {endpointLabel(endpoint, account?.endpoints ?? endpoints)}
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
  if (event.misses.length === 0) return <>{t.unmatched.noEndpoint}</>;
  return <Misses misses={event.misses} basePath={basePathOf(event)} most={MISSES_IN_A_ROW} />;
};

interface UnmatchedProps {
  page: Page<UnmatchedEvent>;
  /** This is given if the events belong to several tenants. */
  tenants?: TenantNames;
  /** The events missed one endpoint, and may have gone to others. */
  ofOneEndpoint?: boolean;
}

export const UnmatchedEvents: FC<UnmatchedProps> = ({
  ofOneEndpoint,
  page: { data, has_more },
  tenants,
}) => {
  const { t } = useUi();
  const words = t.unmatched;
  if (data.length === 0) return null;
  const { event, reference } = t.deliveries;
  const owner = tenants ? [t.audit.tenant] : [];
  return (
    <Card
      title={ofOneEndpoint ? words.titleOfOne : words.title}
      aside={has_more && <small>{words.onlyLatest(data.length)}</small>}
    >
      <Table headings={[event, reference, ...owner, words.why, t.eventPage.published]}>
        {data.map((row) => (
          <tr>
            <td class="type">
              <a href={`${basePathOf(row)}/events/${encodeURIComponent(row.id)}`}>{row.type}</a>
            </td>
            <td>{row.reference}</td>
            {tenants && (
              <td class="whole who">
                <TenantLink id={row.tenantId} environment={row.environment} names={tenants} />
              </td>
            )}
            <td class="whole">
              <Why {...row} />
            </td>
            <TimeCell at={iso(row.receivedAt)} />
          </tr>
        ))}
      </Table>
    </Card>
  );
};
