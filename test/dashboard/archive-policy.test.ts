import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { admin, tenant } from "../support/api.js";
import { archivingTenant, letArchive, useArchive } from "../support/archive.js";
import { setEnv } from "../support/env.js";
import { errorsIn, openForm, reading, shown } from "../support/visitor.js";

const policyOf = async (shop) => (await admin.get(`/v1/tenants/${shop.id}`)).policy;

const operatorIn = (language = "en") =>
  reading(env.ADMIN_TOKEN, "/dashboard/admin", { "accept-language": language });

async function policyForm(shop, language) {
  const { browser, home } = await operatorIn(language);
  return openForm(browser, `${home}/tenants/${shop.id}/policy`);
}

const warningIn = ({ text }) => shown(/role="alert"><p>(.*?)<\/p>/s.exec(text)?.[1] ?? "");
const consentIn = ({ text }) => /name="consent" value="(\w+)"/.exec(text)[1];

test("the archive's field is met only with a binding, or by a tenant that uses it", async () => {
  const [plain, archiving] = [await tenant(), await archivingTenant()];
  expect(shown((await policyForm(plain)).page.text)).toContain("Default: no archive.");
  setEnv({ ARCHIVE: undefined });
  expect(shown((await policyForm(plain)).page.text)).not.toMatch(/archive/i);
  const save = await policyForm(archiving);
  expect(save.page.text).toMatch(/id="archive_days"[^>]*inputmode="decimal" value="30"/);
  expect((await save({ max_endpoints: "3" })).status).toBe(303);
  expect(await policyOf(archiving)).toMatchObject({ max_endpoints: 3, archive_days: 30 });
});

test("days are typed and read with a decimal comma in Portuguese", async () => {
  useArchive();
  const shop = await tenant();
  const save = await policyForm(shop, "pt-BR");
  expect((await save({ retention_days: "0,25", archive_days: "1,5" })).status).toBe(303);
  expect(await policyOf(shop)).toMatchObject({ retention_days: 0.25, archive_days: 1.5 });
  const operator = await operatorIn("pt-BR");
  expect(await operator.text(`/tenants/${shop.id}`)).toMatch(/em dias0,25.*em dias1,5/);
  expect(await operator.text(`/audit?target_id=${shop.id}`)).toContain("Retenção, em dias: 0,25");
});

test.each([
  ["en", { archive_days: "1" }, { archive_days: "Must be more than the retention, which is 1." }],
  ["pt-BR", { archive_days: "0,5" }, { archive_days: "Deve ser maior que a retenção, que é 1." }],
  ["en", { retention_days: "30" }, { retention_days: expect.stringContaining("which are 30") }],
  ["en", { retention_days: "0.1" }, { retention_days: expect.stringContaining("0.25") }],
  ["en", { archive_days: "a year" }, { archive_days: "Write a number, such as 5." }],
])("a refusal is at its field, before any warning: %s %o", async (language, change, errors) => {
  const shop = await archivingTenant();
  await shop.endpoint();
  const refused = await (await policyForm(shop, language))(change);
  expect([errorsIn(refused), warningIn(refused)]).toEqual([errors, ""]);
  expect(await policyOf(shop)).toMatchObject({ retention_days: 1, archive_days: 30 });
});

test.each([
  ["en", "Needs the R2 binding ARCHIVE"],
  ["pt-BR", "Precisa do binding de R2 ARCHIVE"],
])("a form that outlives the binding is refused at the field, in %s", async (language, error) => {
  useArchive();
  const save = await policyForm(await tenant(), language);
  setEnv({ ARCHIVE: undefined });
  expect(errorsIn(await save({ archive_days: "90" })).archive_days).toContain(error);
});

test("a profile whose retention would reach the archive's end is refused at the profile", async () => {
  useArchive();
  const shop = await tenant({ policy: { archive_days: 60 } });
  const { browser, home } = await operatorIn();
  const save = await openForm(browser, `${home}/tenants/${shop.id}`);
  expect(errorsIn(await save({ profile: "svix", locale: "en" }))).toEqual({
    profile: expect.stringContaining("Change the policy first"),
  });
});

test.each([
  [
    "en",
    { retention_days: "0.25" },
    /^Events older than 6 hours will move to the archive(?!.*(deleted|erased))/,
  ],
  ["en", { archive_days: "10" }, /^Archived events older than 10 days will be deleted(?!.*move)/],
  [
    "en",
    { archive_days: "" },
    /^Without the archive, every event older than 1 day will be deleted/,
  ],
  [
    "pt-BR",
    { retention_days: "0,5", archive_days: "2" },
    /mais de 2 dias serão apagados.*mais de 12 horas vão para o arquivo/,
  ],
])("a shorter history asks first, and says what goes: %s %o", async (language, change, warning) => {
  const shop = await archivingTenant();
  await shop.publish();
  await letArchive();
  const before = await policyOf(shop);
  const save = await policyForm(shop, language);
  const asked = await save(change);
  expect(warningIn(asked)).toMatch(warning);
  expect(await policyOf(shop)).toEqual(before);
  expect((await save({ ...change, consent: consentIn(asked) }, asked)).status).toBe(303);
  expect(await policyOf(shop)).not.toEqual(before);
});

test("a new archive that ends before the old retention warns of both, and a longer one of nothing", async () => {
  useArchive();
  const shop = await tenant({ policy: { retention_days: 30 } });
  await shop.endpoint();
  const save = await policyForm(shop);
  expect(warningIn(await save({ retention_days: "1", archive_days: "10" }))).toMatch(
    /older than 10 days will be erased.*older than 1 day will move to the archive/,
  );
  expect((await save({ archive_days: "90" })).status).toBe(303);
});
