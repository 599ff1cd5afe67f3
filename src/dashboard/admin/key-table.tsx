import type { Child } from "hono/jsx";
import { KeyQuery } from "../../contract/keys.js";
import { parse } from "../../contract/parse.js";
import { ADMIN } from "../../features/access/access.js";
import { listKeys } from "../../features/access/keys.js";
import { maskedKey } from "../components/key-label.js";
import { Card, LinkButton, Pager, Table, TimeCell } from "../components/parts.js";
import { ADMIN_PATH } from "../ui.js";
import type { Visit } from "../visit.js";

export const KEYS = `${ADMIN_PATH}/keys`;

export function ownedBy(tenantId: string | undefined): string {
  return tenantId ? `?tenant_id=${encodeURIComponent(tenantId)}` : "";
}

/** Lists a tenant's keys or, with no tenant, the platform's. */
export async function keyTable(c: Visit, tenantId?: string): Promise<Child> {
  const { t } = c.var.ui;
  const words = t.admin;
  const owner = tenantId ? { tenant_id: tenantId } : { kind: "platform" };
  const query = parse(KeyQuery, { ...owner, starting_after: c.req.query("starting_after") });
  const page = await listKeys(c.var.rt, ADMIN, query);
  const issue = <LinkButton to={`${KEYS}/new${ownedBy(tenantId)}`} label={words.issue} />;
  return (
    <Card title={words.keys} aside={issue}>
      {page.data.length === 0 ? (
        <p class="muted">{words.noKeys}</p>
      ) : (
        <Table headings={[t.keys.key, words.scopes, t.tenants.created, words.revoke]}>
          {page.data.map((key) => (
            <tr>
              <td class="whole">
                <code class="unbroken">{maskedKey(key)}</code>
                {key.name && <small>{key.name}</small>}
              </td>
              <td class="whole">{key.scopes.join(", ")}</td>
              <TimeCell at={key.created_at} />
              <td class="unbroken">
                <a href={`${KEYS}/${key.id}/revoke${ownedBy(tenantId)}`}>{words.revoke}</a>
              </td>
            </tr>
          ))}
        </Table>
      )}
      <Pager page={page} />
    </Card>
  );
}
