import type { FC } from "hono/jsx";
import type { Actor, AuditEntry } from "../../contract/audit.js";
import type { EndpointId } from "../../contract/ids.js";
import type { Subject } from "../../operations/audit.js";
import { ADMIN_HOME, homeOf, useUi, withQuery } from "../ui.js";
import { AuditChanges } from "./audit-changes.js";
import { endpointLabel } from "./endpoint-label.js";
import { Table, Time } from "./parts.js";
import { TenantLink } from "./tenant-link.js";

const Who: FC<Actor> = ({ kind, name, key_id: keyId }) => {
  const { t, place, brand } = useUi();
  const forMerchants = { ...t.audit.actors, admin: brand.name ?? t.audit.platform };
  const how = (place ? forMerchants : t.audit.actors)[kind];
  const key = kind === "key" && keyId && (
    <code class="unbroken" title={keyId}>
      …{keyId.slice(-6)}
    </code>
  );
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

interface TableProps {
  entries: AuditEntry[];
  subjects: Map<string, Subject>;
  /** The jobs whose pages this reader can open. */
  jobIds: string[];
}

/** A link while the thing has a page, and afterwards its id. */
const Target: FC<TableProps & { entry: AuditEntry }> = ({ entry, entries, subjects, jobIds }) => {
  const { t, place } = useUi();
  const { target_id: id, tenant_id: tenantId, environment } = entry;
  const subject = subjects.get(entry.id);
  if (jobIds.includes(id)) return <a href={`${ADMIN_HOME}/jobs/${id}`}>{t.audit.job}</a>;
  if (!subject || !tenantId || !environment) return <code>{id}</code>;
  const siblings =
    place?.endpoints ??
    entries.map((one) => ({
      id: one.target_id as EndpointId,
      url: subjects.get(one.id)?.name ?? "",
      description: null,
    }));
  const endpoint = subject.kind === "endpoints" && siblings.find((one) => one.id === id);
  return (
    <a href={`${homeOf({ tenantId, environment })}/${subject.kind}/${id}`}>
      {endpoint ? endpointLabel(endpoint, siblings) : subject.name}
    </a>
  );
};

/** Who changed what: in one account, or on the operator's page in all of them. */
export const AuditTable: FC<TableProps> = (props) => {
  const { t, place, here } = useUi();
  const words = t.audit;
  const historyOf = (id: string): string =>
    withQuery(new URL(here.pathname, here), { target_id: id });
  return (
    <Table
      headings={[words.when, words.who, words.what, words.target, ...(place ? [] : [words.tenant])]}
    >
      {props.entries.map((entry) => (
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
            <Target {...props} entry={entry} />
            {here.searchParams.get("target_id") !== entry.target_id && (
              <small>
                <a class="aside" href={historyOf(entry.target_id)}>
                  {words.history}
                </a>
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
