import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { Environment } from "../../contract/common.js";
import { KeyId } from "../../contract/ids.js";
import { type Key, KeyInput, KeyScope, PLATFORM_SCOPES } from "../../contract/keys.js";
import { parse } from "../../contract/parse.js";
import { ADMIN } from "../../features/access/access.js";
import { createKey, findKey, revokeKey } from "../../features/access/keys.js";
import { findTenantDetails, type TenantDetails } from "../../features/tenants/details.js";
import { Choices, Field } from "../components/fields.js";
import { keyLabel, maskedKey } from "../components/key-label.js";
import { FormPage, Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { Facts } from "../components/parts.js";
import { field, gather } from "../forms/read.js";
import { done, type FormResult, submit } from "../forms/submit.js";
import { FormProblem, refuseField } from "../problems.js";
import { useUi } from "../ui.js";
import { type PageEnv, render, type Visit } from "../visit.js";
import { KEYS, keyTable, ownedBy } from "./key-table.js";
import { nameAndId, TenantStamp, tenantPath, withTenant } from "./tenant-parts.js";

const ownerOf = (c: Visit): string | undefined => c.req.query("tenant_id") || undefined;

/** Returns the path of the page that lists a tenant's keys or, with no tenant, the platform's. */
const listOf = (tenantId: string | undefined): string => (tenantId ? tenantPath(tenantId) : KEYS);

function withOwner(
  c: Visit,
  answer: (tenant?: TenantDetails) => Response | Promise<Response>,
): Response | Promise<Response> {
  const id = ownerOf(c);
  return id ? withTenant(c, id, answer) : answer();
}

const KeyForm: FC<{ tenant?: TenantDetails }> = ({ tenant }) => {
  const { t } = useUi();
  const words = t.admin;
  const scopes = KeyScope.options.filter((scope) => !tenant || !PLATFORM_SCOPES.includes(scope));
  const environments = tenant?.environments ?? Environment.options;
  const options = Object.fromEntries(environments.map((name) => [name, t.environment[name]]));
  return (
    <FormPage
      title={words.issue}
      subtitle={tenant ? nameAndId(tenant) : words.platformKeys}
      to={`${KEYS}/new${ownedBy(tenant?.id)}`}
      submit={words.issue}
      cancel={listOf(tenant?.id)}
    >
      {tenant && <TenantStamp tenant={tenant} />}
      <Field name="name" label={words.name} />
      <Field name="environment" label={words.environment} options={options} />
      <Choices
        name="scopes"
        type="checkbox"
        legend={words.scopes}
        choices={scopes.map((value) => ({ value, note: words.scopeNotes[value] }))}
        chosen={tenant ? ["webhooks:read", "webhooks:write"] : ["events:write"]}
      />
    </FormPage>
  );
};

async function readKey(c: Visit, tenant?: TenantDetails): Promise<KeyInput> {
  const scopes = c.var.form.getAll("scopes");
  const { input } = await gather(c, {
    scopes: () => {
      if (scopes.length === 0) throw refuseField("scopes", c.var.ui.t.keys.noScope);
    },
    input: () =>
      parse(KeyInput, {
        kind: tenant ? "tenant" : "platform",
        tenant_id: tenant?.id,
        name: field(c, "name"),
        environment: field(c, "environment"),
        scopes,
      }),
  });
  return input;
}

async function issueKey(c: Visit, input: KeyInput): Promise<FormResult> {
  const { secret } = await createKey(c.var.rt, ADMIN, input);
  return { kind: "key", secret, next: listOf(input.tenant_id ?? undefined) };
}

const visitedKey = (c: Visit): Promise<Key | undefined> =>
  findKey(c.var.rt, parse(KeyId, c.req.param("id")));

async function revokePage(c: Visit): Promise<Child> {
  const { t, here } = c.var.ui;
  const key = await visitedKey(c);
  if (!key) throw new FormProblem("not_found", t.keys.gone);
  const words = t.admin;
  const tenant = key.tenant_id && (await findTenantDetails(c.var.rt, key.tenant_id));
  return (
    <FormPage
      title={t.keys.revokeTitle}
      to={here.pathname + here.search}
      submit={words.revoke}
      look="danger"
      cancel={listOf(ownerOf(c))}
    >
      <Facts
        facts={[
          [words.name, key.name],
          [t.keys.key, <code>{maskedKey(key)}</code>],
          [words.environment, t.environment[key.environment]],
          [words.tenant, tenant ? nameAndId(tenant) : t.keys.everyTenant],
          [words.scopes, key.scopes.join(", ")],
        ]}
      />
      <p>{t.keys.revokeEffect}</p>
    </FormPage>
  );
}

async function revoke(c: Visit, key: Key | undefined): Promise<FormResult> {
  const words = c.var.ui.t.keys;
  if (!key) return done(listOf(ownerOf(c)), words.gone, "warn");
  await revokeKey(c.var.rt, ADMIN, key.id);
  return done(listOf(ownerOf(c)), words.revoked(keyLabel(key)));
}

export const keyPages = new Hono<PageEnv>()
  .get("/", async (c) => {
    const { t } = c.var.ui;
    return render(
      c,
      <Page title={t.nav.keys} subtitle={t.admin.platformKeys} refresh="slow">
        <Live id="keys">{await keyTable(c)}</Live>
      </Page>,
    );
  })
  .get("/new", (c) => withOwner(c, (tenant) => render(c, <KeyForm tenant={tenant} />)))
  .post("/new", (c) =>
    withOwner(c, (tenant) =>
      submit(c, {
        page: () => <KeyForm tenant={tenant} />,
        read: () => readKey(c, tenant),
        act: (input) => issueKey(c, input),
      }),
    ),
  )
  .get("/:id/revoke", async (c) => render(c, await revokePage(c)))
  .post("/:id/revoke", (c) =>
    submit(c, { page: revokePage, read: () => visitedKey(c), act: (key) => revoke(c, key) }),
  );
