import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { MAX_COUNTED } from "../../contract/limits.js";
import { footprintOf, type TenantDetails } from "../../features/tenants/details.js";
import { deleteTenant } from "../../features/tenants/tenants.js";
import { Field } from "../components/fields.js";
import { Form } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { countText, Facts } from "../components/parts.js";
import { field } from "../forms/read.js";
import { refuseField } from "../forms/refusals.js";
import { type FormResult, submit } from "../forms/submit.js";
import { type PageEnv, render, type Visit } from "../visit.js";
import { nameAndId, TenantStamp, tenantPath, withChangeableTenant } from "./tenant-parts.js";

async function deletionPage(c: Visit, tenant: TenantDetails): Promise<Child> {
  const { rt, ui } = c.var;
  const { format } = ui;
  const words = ui.t.deletion;
  const path = tenantPath(tenant.id);
  const { endpoints, liveEndpoints, keys, pending } = await footprintOf(rt, tenant);
  return (
    <Page title={words.title} subtitle={nameAndId(tenant)} narrow>
      <div class="card">
        <Form to={`${path}/delete`} submit={words.submit} look="danger" cancel={path}>
          <TenantStamp tenant={tenant} />
          <p class="notice bad">{words.effect}</p>
          <Facts
            facts={[
              [
                words.endpoints,
                words.ofWhichLive(format.number(endpoints), format.number(liveEndpoints)),
              ],
              [words.keys, format.number(keys)],
              [words.pending, countText(ui, pending, MAX_COUNTED)],
            ]}
          />
          <Field name="confirmation" label={words.confirm(tenant.id)} />
        </Form>
      </div>
    </Page>
  );
}

function checkConfirmation(c: Visit, { id }: TenantDetails): void {
  if (field(c, "confirmation") !== id)
    throw refuseField("confirmation", c.var.ui.t.deletion.mismatch);
}

/** It leaves no report, since the tenant's page tells how far the deletion has got. */
async function startDeleting(c: Visit, { id }: TenantDetails): Promise<FormResult> {
  await deleteTenant(c.var.rt, id);
  return { to: tenantPath(id) };
}

export const tenantDeletionPages = new Hono<PageEnv>()
  .get("/:id/delete", (c) =>
    withChangeableTenant(c, async (tenant) => render(c, await deletionPage(c, tenant))),
  )
  .post("/:id/delete", (c) =>
    withChangeableTenant(c, (tenant) =>
      submit(c, {
        page: () => deletionPage(c, tenant),
        read: () => checkConfirmation(c, tenant),
        act: () => startDeleting(c, tenant),
      }),
    ),
  );
