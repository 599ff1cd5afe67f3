import type { Child } from "hono/jsx";
import { MAX_COUNTED } from "../../contract/limits.js";
import { footprintOf, type TenantDetails } from "../../features/tenants/details.js";
import { deleteTenant } from "../../features/tenants/tenants.js";
import { Field } from "../components/fields.js";
import { FormPage } from "../components/layout.js";
import { countText, Facts } from "../components/parts.js";
import { field } from "../forms/read.js";
import type { FormResult } from "../forms/submit.js";
import { refuseField } from "../problems.js";
import type { Visit } from "../visit.js";
import { nameAndId, TenantStamp, tenantFormPages, tenantPath } from "./tenant-parts.js";

async function deletionPage(c: Visit, tenant: TenantDetails): Promise<Child> {
  const { rt, ui } = c.var;
  const { format } = ui;
  const words = ui.t.deletion;
  const path = tenantPath(tenant.id);
  const { endpoints, liveEndpoints, keys, pending } = await footprintOf(rt, tenant);
  return (
    <FormPage
      title={words.title}
      subtitle={nameAndId(tenant)}
      to={`${path}/delete`}
      submit={words.submit}
      look="danger"
      cancel={path}
    >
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
    </FormPage>
  );
}

function checkConfirmation(c: Visit, { id }: TenantDetails): void {
  if (field(c, "confirmation") !== id)
    throw refuseField("confirmation", c.var.ui.t.deletion.mismatch);
}

/** Deleting leaves no report, since the tenant's page tells how far the deletion has got. */
async function startDeleting(c: Visit, { id }: TenantDetails): Promise<FormResult> {
  await deleteTenant(c.var.rt, id);
  return { to: tenantPath(id) };
}

export const tenantDeletionPages = tenantFormPages("/:id/delete", {
  page: deletionPage,
  read: checkConfirmation,
  act: startDeleting,
});
