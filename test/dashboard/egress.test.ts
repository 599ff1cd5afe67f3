import { expect, test } from "vitest";
import { admin, tenant } from "../support/api.js";
import { cron, settle } from "../support/clock.js";
import { setEnv } from "../support/env.js";
import { asOperator, errorsIn, openForm } from "../support/visitor.js";

const BINDING = { fetch: async () => new Response() };

async function policyForm() {
  const shop = await tenant();
  const pages = await asOperator();
  const path = `/tenants/${shop.id}`;
  const open = () => openForm(pages.browser, `${pages.home}${path}/policy`);
  const egress = async () => (await admin.get(`/v1${path}`)).policy.egress;
  return { shop, ...pages, path, open, egress };
}

test("egress is a choice among the bindings, and is hidden while there is none", async () => {
  const { shop, text, path, open, egress } = await policyForm();
  expect((await open()).page.text).not.toContain('name="egress"');
  setEnv({ EGRESS_BANK: BINDING, EGRESS_NOTE: "a variable" });
  const send = await open();
  expect(send.page.text).toContain('<option value="BANK">BANK</option></select>');
  expect(send.page.text).not.toMatch(/NOTE|Default: no archive\. With one/);
  await send({ egress: "BANK" });
  expect(await egress()).toBe("BANK");
  expect(await text(path)).toContain("EgressBANK");
  expect(await text(`/audit?target_id=${shop.id}`)).toContain("Egress: BANK");
});

test("an egress whose binding has gone is still shown, as the cause, and can be dropped", async () => {
  const { shop, text, open, egress } = await policyForm();
  await shop.endpoint();
  const unbind = setEnv({ EGRESS_BANK: BINDING });
  await (await open())({ egress: "BANK" });
  unbind();
  await shop.publish();
  await settle();
  expect(await text("/incidents")).toContain("egress names is missing");
  await cron();
  expect(await text("")).toContain("an EGRESS_ binding is missing: 1");

  const send = await open();
  expect(send.page.text).toMatch(
    /<option value="BANK" selected[^>]*>BANK \(its binding is missing\)/,
  );
  expect(errorsIn(await send({ egress: "OTHER" })).egress).toContain("no binding EGRESS_OTHER");
  await send({ egress: "" });
  expect(await egress()).toBeNull();
});
