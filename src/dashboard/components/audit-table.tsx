import type { FC } from "hono/jsx";
import type { Actor, AuditEntry } from "../../contract/audit.js";
import type { Subject } from "../../operations/audit.js";
import { homeOf, useUi, withQuery } from "../ui.js";
import { AuditChanges } from "./audit-changes.js";
import { endpointLabel, shortUrl } from "./endpoint-label.js";
import { Table, Time } from "./parts.js";
import { TenantLink } from "./tenant-link.js";

const Who: FC<Actor> = ({ kind, name, key_id: keyId }) => {
  const { t, place, brand } = useUi();
  const forMerchants = { ...t.audit.actors, admin: brand.name ?? t.audit.platform };
  const how = (place ? forMerchants : t.audit.actors)[kind];
  const key = kind === "key" && keyId && <code title={keyId}>…{keyId.slice(-6)}</code>;
  return name ? (
    <>
      {name}
      <small>
        {how} {key}
      </small>
    </>
  ) : (
    <>
      {how} {key}
    </>
  );
};

/** A link while the thing has a page, and afterwards its id. */
const Target: FC<{ entry: AuditEntry; subject?: Subject }> = ({ entry, subject }) => {
  const { place } = useUi();
  const { target_id: id, tenant_id: tenantId, environment } = entry;
  if (!subject || !tenantId || !environment) return <code>{id}</code>;
  const endpoints = place?.endpoints ?? [];
  const endpoint = endpoints.find((one) => one.id === id);
  const name = subject.kind === "endpoints" ? shortUrl(subject.name) : subject.name;
  return (
    <a href={`${homeOf({ tenantId, environment })}/${subject.kind}/${id}`}>
      {endpoint ? endpointLabel(endpoint, endpoints) : name}
    </a>
  );
};

/** Who changed what: in one account, or on the operator's page in all of them. */
export const AuditTable: FC<{ entries: AuditEntry[]; subjects: Map<string, Subject> }> = ({
  entries,
  subjects,
}) => {
  const { t, place, here } = useUi();
  const words = t.audit;
  const historyOf = (id: string): string =>
    withQuery(new URL(here.pathname, here), { target_id: id });
  return (
    <Table
      headings={[words.when, words.who, words.what, words.target, ...(place ? [] : [words.tenant])]}
    >
      {entries.map((entry) => (
        <tr>
          <td class="muted">
            <Time at={entry.created_at} />
          </td>
          <td class="who">
            <Who {...entry.actor} />
          </td>
          <td class="whole what">
            <strong>{words.actions[entry.action]}</strong>
            <AuditChanges changes={entry.changes} />
          </td>
          <td class="whole">
            <Target entry={entry} subject={subjects.get(entry.id)} />
            {here.searchParams.get("target_id") !== entry.target_id && (
              <small>
                <a href={historyOf(entry.target_id)}>{words.history}</a>
              </small>
            )}
          </td>
          {!place && (
            <td class="whole who">
              <TenantLink id={entry.tenant_id} environment={entry.environment} />
            </td>
          )}
        </tr>
      ))}
    </Table>
  );
};
