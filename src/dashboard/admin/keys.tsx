import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import type { Page as PageOf } from "../../contract/common.js";
import { KeyId } from "../../contract/ids.js";
import { type Key, KeyInput, KeyQuery, KeyScope, PLATFORM_SCOPES } from "../../contract/keys.js";
import { parse } from "../../contract/parse.js";
import { ADMIN } from "../../operations/access.js";
import { createKey, listKeys, revokeKey } from "../../operations/keys.js";
import { Choices, Field, Form } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Card, Pager, Table, Time } from "../components/parts.js";
import { field } from "../forms/read.js";
import { done, perform, submit } from "../forms/submit.js";
import { ADMIN_HOME, useUi } from "../ui.js";
import { type PageEnv, render, type Visit } from "../visit.js";

const KEYS = `${ADMIN_HOME}/keys`;

/** The page that lists a tenant's keys or, with no tenant, the platform's. */
function listOf(tenantId: string | undefined): string {
  return tenantId ? `${ADMIN_HOME}/tenants/${encodeURIComponent(tenantId)}` : KEYS;
}

function ownedBy(tenantId: string | undefined): string {
  return tenantId ? `?tenant_id=${encodeURIComponent(tenantId)}` : "";
}

const KeyTable: FC<{ page: PageOf<Key>; tenantId?: string }> = ({ page, tenantId }) => {
  const { t } = useUi();
  const words = t.admin;
  return (
    <Card
      title={words.keys}
      aside={
        <a class="button" href={`${KEYS}/new${ownedBy(tenantId)}`}>
          {words.issue}
        </a>
      }
    >
      {page.data.length === 0 ? (
        <p class="muted">{words.noKeys}</p>
      ) : (
        <Table headings={[words.name, words.scopes, t.endpoint.created, words.revoke]}>
          {page.data.map(({ id, name, environment, last4, scopes, created_at }) => (
            <tr>
              <td class="whole">
                <code>
                  hk_{environment}_sec_…{last4}
                </code>
                {name && <small>{name}</small>}
              </td>
              <td class="whole">{scopes.join(", ")}</td>
              <td class="muted">
                <Time at={created_at} />
              </td>
              <td>
                <a href={`${KEYS}/${id}/revoke${ownedBy(tenantId)}`}>{words.revoke}</a>
              </td>
            </tr>
          ))}
        </Table>
      )}
      <Pager page={page} />
    </Card>
  );
};

export async function keyTable(c: Visit, tenantId?: string): Promise<Child> {
  const owner = tenantId ? { tenant_id: tenantId } : { kind: "platform" };
  const query = parse(KeyQuery, { ...owner, starting_after: c.req.query("starting_after") });
  return <KeyTable page={await listKeys(c.var.rt, ADMIN, query)} tenantId={tenantId} />;
}

const KeyForm: FC<{ tenantId?: string }> = ({ tenantId }) => {
  const { t } = useUi();
  const words = t.admin;
  const scopes = KeyScope.options.filter((scope) => !tenantId || !PLATFORM_SCOPES.includes(scope));
  return (
    <Page title={words.issue} subtitle={tenantId ?? words.platformKeys} narrow>
      <div class="card">
        <Form to={`${KEYS}/new${ownedBy(tenantId)}`} submit={words.issue} cancel={listOf(tenantId)}>
          <Field name="name" label={words.name} />
          <Field name="environment" label={words.environment} options={t.environment} />
          <Choices
            name="scopes"
            type="checkbox"
            legend={words.scopes}
            choices={scopes.map((value) => ({ value, note: words.scopeNotes[value] }))}
            chosen={tenantId ? ["webhooks:read", "webhooks:write"] : ["events:write"]}
          />
        </Form>
      </div>
    </Page>
  );
};

const ownerOf = (c: Visit): string | undefined => c.req.query("tenant_id") || undefined;

export const keyPages = new Hono<PageEnv>()
  .get("/", async (c) => {
    const { t } = c.var.ui;
    return render(
      c,
      <Page title={t.nav.keys} subtitle={t.admin.platformKeys}>
        {await keyTable(c)}
      </Page>,
    );
  })
  .get("/new", (c) => render(c, <KeyForm tenantId={ownerOf(c)} />))
  .post("/new", (c) => {
    const tenantId = ownerOf(c);
    return submit(
      c,
      () => <KeyForm tenantId={tenantId} />,
      async () => {
        const input = parse(KeyInput, {
          kind: tenantId ? "tenant" : "platform",
          tenant_id: tenantId,
          name: field(c, "name"),
          environment: field(c, "environment"),
          scopes: c.var.form.getAll("scopes"),
        });
        const { secret } = await createKey(c.var.rt, ADMIN, input);
        return { kind: "key", secret, next: listOf(tenantId) };
      },
    );
  })
  .get("/:id/revoke", (c) => {
    const { t, here } = c.var.ui;
    return render(
      c,
      <Page title={t.admin.revoke} subtitle={parse(KeyId, c.req.param("id"))} narrow>
        <div class="card">
          <Form
            to={here.pathname + here.search}
            submit={t.admin.revoke}
            look="danger"
            cancel={listOf(ownerOf(c))}
          >
            <p>{t.confirm.revoke}</p>
          </Form>
        </div>
      </Page>,
    );
  })
  .post("/:id/revoke", (c) =>
    perform(c, listOf(ownerOf(c)), async () => {
      await revokeKey(c.var.rt, ADMIN, parse(KeyId, c.req.param("id")));
      return done(listOf(ownerOf(c)), c.var.ui.t.adminDone.revoked);
    }),
  );
