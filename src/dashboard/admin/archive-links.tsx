import type { FC } from "hono/jsx";
import type { Environment } from "../../contract/common.js";
import type { TenantNames } from "../../features/tenants/details.js";
import { Card, Table } from "../components/parts.js";
import { TenantLink } from "../components/tenant-link.js";
import { basePathOf, useUi } from "../ui.js";
import { TENANTS } from "./tenant-parts.js";

/* No step could search every tenant's archive, so the operator's search links to each account's own. */

const MOST_LINKED = 20;

interface Account {
  tenantId: string;
  environment: Environment;
}

/** Chooses the archives to link to. Those of accounts with a recent match come first, and then live ones. */
export function likeliest(archives: Account[], matched: Account[]): Account[] {
  const paths = new Set(matched.map(basePathOf));
  const rank = (account: Account): number =>
    paths.has(basePathOf(account)) ? 0 : account.environment === "live" ? 1 : 2;
  return archives
    .toSorted((a, b) => rank(a) - rank(b) || (a.tenantId < b.tenantId ? -1 : 1))
    .slice(0, MOST_LINKED);
}

interface LinksProps {
  accounts: Account[];
  /** Counts the accounts that have an archive, linked or not. */
  total: number;
  text: string;
  tenants: TenantNames;
}

export const ArchiveLinks: FC<LinksProps> = ({ accounts, total, text, tenants }) => {
  const { t, format } = useUi();
  const words = t.archive;
  const search = new URLSearchParams({ reference: text });
  return (
    <Card title={words.accounts}>
      <p class="muted">{words.accountsIntro}</p>
      <Table headings={[t.audit.tenant, words.title]}>
        {accounts.map((account) => (
          <tr>
            <td class="whole who">
              <TenantLink id={account.tenantId} environment={account.environment} names={tenants} />
            </td>
            <td>
              <a href={`${basePathOf(account)}/deliveries?${search}`}>{words.searchAccount}</a>
            </td>
          </tr>
        ))}
      </Table>
      {total > accounts.length && (
        <p>
          {words.moreAccounts(format.number(total - accounts.length))}{" "}
          <a href={TENANTS}>{t.tenants.all}</a>
        </p>
      )}
    </Card>
  );
};
