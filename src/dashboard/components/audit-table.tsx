import type { FC } from "hono/jsx";
import type { Actor, AuditEntry } from "../../contract/audit.js";
import type { EndpointId } from "../../contract/ids.js";
import type { AuditNames } from "../audit-names.js";
import { ADMIN_PATH, basePathOf, useUi, withQuery } from "../ui.js";
import type { Words } from "../words/index.js";
import { AuditChanges } from "./audit-changes.js";
import { endpointLabel } from "./endpoint-label.js";
import { keyLabel } from "./key-label.js";
import { Table, TimeCell } from "./parts.js";
import { TenantLink } from "./tenant-link.js";

const Who: FC<{ actor: Actor; names: AuditNames }> = ({ actor, names }) => {
  const { t, account, brand } = useUi();
  const { kind, name, key_id: keyId } = actor;
  const key = kind === "key" ? names.keys.get(keyId ?? "") : undefined;
  // To a merchant, the operator and the platform's keys are both the platform.
  const isPlatform = account && (kind === "admin" || (kind === "key" && !key));
  const how = isPlatform ? (brand.name ?? t.audit.platform) : t.audit.actors[kind];
  const [first, ...details] = [name, how, key && keyLabel(key)].filter(Boolean);
  return (
    <>
      {first}
      {details.length > 0 && <small>{details.join(" · ")}</small>}
    </>
  );
};

interface TableProps {
  entries: AuditEntry[];
  names: AuditNames;
  /** These are the jobs whose pages this reader can open. */
  jobIds: string[];
}

/** A URL's path may be a token that still works, so a deleted endpoint is known by its host alone. */
const hostOf = (url: string): string => new URL(url).host;

type TargetProps = TableProps & { entry: AuditEntry };

/** Names an endpoint, a delivery or an event, and links to it while it has a page. */
const StoredTarget: FC<TargetProps> = ({ entry, entries, names: { subjects } }) => {
  const { t, account } = useUi();
  const { target_id: id, tenant_id: tenantId, environment } = entry;
  const subject = subjects.get(entry.id);
  if (!subject || !tenantId || !environment) {
    // Once an endpoint is pruned, the audit still has the origin of its URL.
    const urls = entries.filter((row) => row.target_id === id).map(({ changes }) => changes.url);
    const url = urls.flatMap((change) => change?.new ?? change?.old ?? [])[0];
    if (!url) return <code>{id}</code>;
    return <>{t.audit.deleted(hostOf(String(url)))}</>;
  }
  if (!subject.hasPage) return <>{t.audit.deleted(hostOf(subject.name))}</>;
  const siblings =
    account?.endpoints ??
    entries
      .filter((row) => row.tenant_id === tenantId)
      .map((row) => ({
        id: row.target_id as EndpointId,
        url: subjects.get(row.id)?.name ?? "",
        description: null,
      }));
  const endpoint = subject.kind === "endpoints" && siblings.find((sibling) => sibling.id === id);
  return (
    <a href={`${basePathOf({ tenantId, environment })}/${subject.kind}/${encodeURIComponent(id)}`}>
      {endpoint ? endpointLabel(endpoint, siblings) : subject.name}
    </a>
  );
};

/** Shows what an entry is about, by the name that its reader knows. */
const Target: FC<TargetProps> = (props) => {
  const { t } = useUi();
  const { entry, names, jobIds } = props;
  const { action, target_id: id, environment } = entry;
  const key = names.keys.get(id);
  if (key) return <>{keyLabel(key)}</>;
  if (jobIds.includes(id)) return <a href={`${ADMIN_PATH}/jobs/${id}`}>{t.audit.job}</a>;
  if (/^(tenant|portal_link)\./.test(action)) return <>{names.tenants.get(id) ?? id}</>;
  if (action.startsWith("environment.") && environment) return <>{t.environment[environment]}</>;
  if (action === "withdrawal.started") return <>{t.jobs.kinds.withdrawal}</>;
  if (action === "recovery.started") return <>{t.jobs.kinds.recovery}</>;
  return <StoredTarget {...props} />;
};

/** The archive has no actions of its own, so its entries are told by what they are about. */
function actionText(
  { audit }: Words,
  { id, action, changes }: AuditEntry,
  names: AuditNames,
): string {
  if (action === "withdrawal.started" && changes.event_id) return audit.withdrawingOne;
  const isArchived = names.subjects.get(id)?.kind === "archived";
  return action === "delivery.resent" && isArchived ? audit.resentArchived : audit.actions[action];
}

/** Shows who changed what in one account or, on the operator's page, in all of them. */
export const AuditTable: FC<TableProps> = (props) => {
  const { t, account, here } = useUi();
  const { entries, names } = props;
  const words = t.audit;
  const owner = account ? [] : [words.tenant];
  const historyOf = (id: string): string =>
    withQuery(new URL(here.pathname, here), { target_id: id });
  return (
    <Table headings={[words.when, words.who, words.what, words.target, ...owner]}>
      {entries.map((entry) => (
        <tr>
          <TimeCell at={entry.created_at} />
          <td class="who">
            <Who actor={entry.actor} names={names} />
          </td>
          <td class="whole what">
            <strong>{actionText(t, entry, names)}</strong>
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
          {!account && (
            <td class="whole who">
              <TenantLink
                id={entry.tenant_id}
                environment={entry.environment}
                names={names.tenants}
              />
            </td>
          )}
        </tr>
      ))}
    </Table>
  );
};
