import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import type { TenantId } from "../../contract/ids.js";
import { OPERATOR, PROFILE_NAMES } from "../../contract/tenants.js";
import { findTenantDetails, type TenantDetails } from "../../features/tenants/details.js";
import { Field } from "../components/fields.js";
import { LANGUAGES } from "../components/footer.js";
import { Hidden } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { TENANT_STAMP } from "../forms/own-fields.js";
import { sentValues } from "../forms/read.js";
import { type FormResult, submit } from "../forms/submit.js";
import { ADMIN_PATH, basePathOf, useUi } from "../ui.js";
import { type PageEnv, refreshedPageKey, render, type Visit } from "../visit.js";

export const TENANTS = `${ADMIN_PATH}/tenants`;
export const NEW_TENANT = `${ADMIN_PATH}/new-tenant`;

export const tenantPath = (id: string): string => `${TENANTS}/${encodeURIComponent(id)}`;

export const nameAndId = ({ id, name }: { id: string; name?: string | null }): string =>
  name ? `${name} (${id})` : id;

export const OpenLinks: FC<{ tenant: TenantDetails; class?: string }> = ({
  tenant,
  class: look,
}) => {
  const { t } = useUi();
  return (
    <span class="row">
      {tenant.environments.map((environment) => (
        <a class={look} href={basePathOf({ tenantId: tenant.id, environment })}>
          {t.tenants.open(t.environment[environment])}
        </a>
      ))}
    </span>
  );
};

export const TenantFields: FC<{ profile?: string }> = ({ profile }) => {
  const { admin, tenants: words } = useUi().t;
  const profiles = Object.fromEntries(PROFILE_NAMES.map((name) => [name, name]));
  return (
    <>
      <Field name="name" label={admin.name} />
      <Field name="contact_email" type="email" label={words.email} />
      <Field name="locale" label={words.locale} options={LANGUAGES} />
      <Field
        name="profile"
        label={words.profile}
        hint={words.profileHint}
        options={profiles}
        value={profile}
      />
    </>
  );
};

/** An erased tenant's id can be used again, so a form carries the creation time of the tenant it is for. */
export const TenantStamp: FC<{ tenant: TenantDetails }> = ({ tenant }) => (
  <Hidden values={[[TENANT_STAMP, tenant.created_at]]} />
);

/** The tenant's usual page has the same `Live` part, and so learns of a deletion when it updates. */
const ClosedPage: FC<{ id: string; deleting?: TenantDetails }> = ({ id, deleting }) => {
  const words = useUi().t.tenants;
  return (
    <Page title={deleting?.name ?? id} subtitle={deleting?.name && id} refresh={deleting && "fast"}>
      <Live id="tenant-state" role="status">
        <p id="tenant-closed" class="notice warn">
          {deleting ? words.beingDeleted : words.gone} <a href={TENANTS}>{words.all}</a>
        </p>
      </Live>
    </Page>
  );
};

type Answer = (tenant: TenantDetails) => Response | Promise<Response>;

/** Calls `answer` for an active tenant. For any other, it renders a page that says what became of it. */
export async function withTenant(c: Visit, id: string, answer: Answer): Promise<Response> {
  const found = await findTenantDetails(c.var.rt, id as TenantId);
  const stamp = sentValues(c).get(TENANT_STAMP);
  const tenant = stamp && stamp !== found?.created_at ? undefined : found;
  if (tenant?.status === "active") return answer(tenant);
  // A page that is watching a deletion would take a 404 for a failed update, not for the deletion's end.
  const status = refreshedPageKey(c) ? 200 : !tenant ? 404 : c.req.method === "POST" ? 409 : 200;
  return render(c, <ClosedPage id={id} deleting={tenant} />, status);
}

interface TenantForm<Input> {
  page(c: Visit, tenant: TenantDetails): Child | Promise<Child>;
  read(c: Visit, tenant: TenantDetails): Input | Promise<Input>;
  act(c: Visit, tenant: TenantDetails, input: Input): Promise<FormResult>;
}

/** Shows and submits a form that changes the tenant in `path`. The built-in tenant can't be changed. */
export function tenantFormPages<Input>(path: string, form: TenantForm<Input>): Hono<PageEnv> {
  return new Hono<PageEnv>().on(["GET", "POST"], path, (c) => {
    const id = c.req.param("id") ?? "";
    if (id === OPERATOR) return c.redirect(tenantPath(id), 303);
    return withTenant(c, id, async (tenant) => {
      if (c.req.method !== "POST") return render(c, await form.page(c, tenant));
      return submit(c, {
        page: () => form.page(c, tenant),
        read: () => form.read(c, tenant),
        act: (input) => form.act(c, tenant, input),
      });
    });
  });
}
