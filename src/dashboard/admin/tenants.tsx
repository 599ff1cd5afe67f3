import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { Environment, type Page as PageOf, PageQuery } from "../../contract/common.js";
import type { TenantId } from "../../contract/ids.js";
import { parse } from "../../contract/parse.js";
import { OPERATOR, PROFILE_NAMES, type Tenant, TenantInput } from "../../contract/tenants.js";
import { defaultProfile } from "../../env.js";
import { ADMIN } from "../../operations/access.js";
import { getTenant, listTenants, putTenant, tenantExists } from "../../operations/tenants.js";
import { LANGUAGES } from "../components/footer.js";
import { Field, Form } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Card, Empty, Pager, Table, Time } from "../components/parts.js";
import { field } from "../forms/read.js";
import { refuseField } from "../forms/refusals.js";
import { done, type Outcome, submit } from "../forms/submit.js";
import { ADMIN_HOME, homeOf, useUi } from "../ui.js";
import { type PageEnv, render, type Visit } from "../visit.js";
import { keyTable } from "./keys.js";

const NEW_TENANT = `${ADMIN_HOME}/new-tenant`;
const pathOf = (id: string): string => `${ADMIN_HOME}/tenants/${encodeURIComponent(id)}`;

const OpenLinks: FC<{ tenantId: string; class?: string }> = ({ tenantId, class: look }) => {
  const { t } = useUi();
  return (
    <span class="row">
      {Environment.options.map((environment) => (
        <a class={look} href={homeOf({ tenantId, environment })}>
          {t.admin.open(t.environment[environment])}
        </a>
      ))}
    </span>
  );
};

const TenantList: FC<{ page: PageOf<Tenant> }> = ({ page }) => {
  const { t } = useUi();
  const words = t.admin;
  const actions = (
    <>
      <form class="row search" action={`${ADMIN_HOME}/tenants`}>
        <input type="search" name="id" aria-label={words.goTo} placeholder={words.goTo} required />
        <button type="submit">{words.go}</button>
      </form>
      <a class="button primary" href={NEW_TENANT}>
        {words.addTenant}
      </a>
    </>
  );
  return (
    <Page title={t.nav.tenants} actions={actions}>
      <div class="card">
        {page.data.length === 0 ? (
          <Empty title={words.noTenantsTitle} text={words.noTenants} />
        ) : (
          <Table headings={[words.tenant, words.profile, t.endpoint.created, words.view]}>
            {page.data.map(({ id, name, profile, status, created_at }) => (
              <tr>
                <td class="whole">
                  <a href={pathOf(id)}>{name ?? id}</a>
                  {name && <small>{id}</small>}
                </td>
                <td>{profile}</td>
                <td class="muted">
                  <Time at={created_at} />
                </td>
                <td class="whole">
                  {status === "active" ? (
                    <OpenLinks tenantId={id} />
                  ) : (
                    <span class="badge bad">{words.deleting}</span>
                  )}
                </td>
              </tr>
            ))}
          </Table>
        )}
      </div>
      <Pager page={page} />
      <Card title={words.notices}>
        <OpenLinks tenantId={OPERATOR} />
      </Card>
    </Page>
  );
};

const TenantFields: FC<{ tenant: Partial<Tenant> }> = ({ tenant }) => {
  const words = useUi().t.admin;
  const profiles = Object.fromEntries(PROFILE_NAMES.map((name) => [name, name]));
  return (
    <>
      <Field name="name" label={words.name} value={tenant.name} />
      <Field name="contact_email" type="email" label={words.email} value={tenant.contact_email} />
      <Field name="locale" label={words.locale} options={LANGUAGES} value={tenant.locale} />
      <Field name="profile" label={words.profile} options={profiles} value={tenant.profile} />
    </>
  );
};

function newTenantPage(c: Visit): Child {
  const words = c.var.ui.t.admin;
  return (
    <Page title={words.addTenant} narrow>
      <div class="card">
        <Form to={NEW_TENANT} submit={words.addTenant} cancel={ADMIN_HOME}>
          <Field name="id" label={words.id} hint={words.idHint} />
          <TenantFields tenant={{ profile: defaultProfile(c.env) }} />
        </Form>
      </div>
    </Page>
  );
}

async function tenantPage(c: Visit, id: TenantId): Promise<Child> {
  const { t } = c.var.ui;
  const tenant = await getTenant(c.var.rt, id);
  return (
    <Page
      title={tenant.name ?? id}
      subtitle={id}
      actions={<OpenLinks tenantId={id} class="button" />}
    >
      <div class="columns">
        {await keyTable(c, id)}
        {id !== OPERATOR && (
          <Card title={t.endpoint.settings}>
            <Form to={pathOf(id)} submit={t.forms.save}>
              <TenantFields tenant={tenant} />
            </Form>
          </Card>
        )}
      </div>
    </Page>
  );
}

async function save(c: Visit, id: TenantId): Promise<Outcome> {
  const input = parse(TenantInput, {
    name: field(c, "name") ?? null,
    contact_email: field(c, "contact_email") ?? null,
    locale: field(c, "locale"),
    profile: field(c, "profile"),
  });
  await putTenant(c.var.rt, ADMIN, id, input);
  return done(pathOf(id), c.var.ui.t.forms.saved);
}

export const tenantPages = new Hono<PageEnv>()
  .get("/", async (c) => {
    const query = parse(PageQuery, { starting_after: c.req.query("starting_after") });
    return render(c, <TenantList page={await listTenants(c.var.rt, query)} />);
  })
  .get("/new-tenant", (c) => render(c, newTenantPage(c)))
  .post("/new-tenant", (c) =>
    submit(
      c,
      () => newTenantPage(c),
      async () => {
        const id = (field(c, "id") ?? "") as TenantId;
        if (await tenantExists(c.var.rt, id))
          throw refuseField("id", c.var.ui.t.admin.exists, "conflict");
        return save(c, id);
      },
    ),
  )
  .get("/tenants", (c) => {
    const id = c.req.query("id")?.trim();
    return c.redirect(id ? pathOf(id) : ADMIN_HOME);
  })
  .get("/tenants/:id", async (c) => render(c, await tenantPage(c, c.req.param("id") as TenantId)))
  .post("/tenants/:id", (c) => {
    const id = c.req.param("id") as TenantId;
    return submit(
      c,
      () => tenantPage(c, id),
      () => save(c, id),
    );
  });
