import type { FC } from "hono/jsx";
import { parse } from "../../contract/parse.js";
import { Policy, PolicyPatch, type TenantInput } from "../../contract/tenants.js";
import type { TenantDetails } from "../../features/tenants/details.js";
import { SECOND } from "../../lib/time.js";
import { egressNames } from "../../platform/egress.js";
import { Field } from "../components/fields.js";
import { FormPage } from "../components/layout.js";
import { Card, Facts, LinkButton } from "../components/parts.js";
import { splitWords } from "../forms/lists.js";
import { changedFields, field, gather, numberField, type Values } from "../forms/read.js";
import { refuseField } from "../problems.js";
import { type Ui, useUi } from "../ui.js";
import type { Visit } from "../visit.js";
import { confirmChanges, saveChanges } from "./tenant-changes.js";
import { nameAndId, TenantStamp, tenantFormPages, tenantPath } from "./tenant-parts.js";

type Name = keyof Policy;
const NAMES = Policy.keyof().options;

/** An empty field drops the override, so a schedule with no retries needs a sign of its own. */
const NO_RETRIES = "-";

/** The default of `archive_days` is null, which doesn't tell its type. */
function isNumber({ defaults }: TenantDetails, name: Name): boolean {
  return name === "archive_days" || typeof defaults[name] === "number";
}

/** Formats a value for its form field. */
function textOf(value: Policy[Name] | undefined): string {
  return Array.isArray(value) ? value.join(", ") || NO_RETRIES : String(value ?? "");
}

/** Formats a value for reading. */
function describe({ t, format }: Ui, policy: Policy, name: Name): string {
  if (name === "envelope") return t.policy.envelopes[policy.envelope];
  if (name === "transformations") return t.policy.allowances[`${policy.transformations}`];
  if (name === "egress") return policy.egress ?? t.policy.noEgress;
  const value = policy[name];
  if (Array.isArray(value) && value.length === 0) return t.policy.noRetries;
  if (value === null) return t.policy.noArchive;
  if (name.endsWith("_days")) return format.number(Number(value));
  const isLong = name.endsWith("_seconds") && Number(value) >= 60;
  return isLong ? `${value} (${format.span(Number(value) * SECOND)})` : textOf(value);
}

function overridesOf({ overrides }: TenantDetails): Values {
  return Object.fromEntries(NAMES.map((name) => [name, textOf(overrides[name])]));
}

export const PolicySummary: FC<{ tenant: TenantDetails }> = ({ tenant }) => {
  const ui = useUi();
  const words = ui.t.policy;
  const overridden = NAMES.filter((name) => name in tenant.overrides);
  const edit = <LinkButton to={`${tenantPath(tenant.id)}/policy`} label={words.edit} />;
  return (
    <Card title={words.title} aside={edit}>
      <p class="muted">
        {(overridden.length > 0 ? words.followsBut : words.follows)(tenant.profile)}
      </p>
      {overridden.length > 0 && (
        <Facts
          facts={overridden.map((name) => [words.labels[name], describe(ui, tenant.policy, name)])}
        />
      )}
    </Card>
  );
};

/** A name whose binding has gone stays a choice, or saving the form would drop it unasked. */
function egressChoices(
  { t, sent }: Ui,
  { policy }: TenantDetails,
  bound: string[],
): Record<string, string> {
  const names = [...bound, policy.egress ?? "", sent?.values.get("egress") ?? ""].filter(Boolean);
  return Object.fromEntries(
    names.map((name) => [name, bound.includes(name) ? name : t.policy.missingEgress(name)]),
  );
}

interface PolicyProps {
  tenant: TenantDetails;
  hasBucket: boolean;
  boundEgresses: string[];
}

const PolicyPage: FC<PolicyProps> = ({ tenant, hasBucket, boundEgresses }) => {
  const ui = useUi();
  const words = ui.t.policy;
  const path = tenantPath(tenant.id);
  // A form that was opened before the binding went keeps the field, to show its refusal there.
  const offersArchive =
    hasBucket ||
    tenant.policy.archive_days !== null ||
    Boolean(ui.sent?.values.get("archive_days"));
  const egress = egressChoices(ui, tenant, boundEgresses);
  const isOffered: Partial<Record<Name, boolean>> = {
    archive_days: offersArchive,
    egress: Object.keys(egress).length > 0,
  };
  const names = NAMES.filter((name) => isOffered[name] ?? true);
  const hints = offersArchive
    ? { ...words.hints, retention_days: words.retentionWithArchive }
    : words.hints;
  const choices: Partial<Record<Name, Record<string, string>>> = {
    envelope: words.envelopes,
    transformations: words.allowances,
    egress,
  };
  return (
    <FormPage
      title={words.title}
      subtitle={nameAndId(tenant)}
      to={`${path}/policy`}
      submit={ui.t.forms.save}
      cancel={path}
      edits={overridesOf(tenant)}
    >
      <TenantStamp tenant={tenant} />
      <p>{words.intro(tenant.profile)}</p>
      {names.map((name) => (
        <Field
          name={name}
          label={words.labels[name]}
          type={isNumber(tenant, name) ? "number" : "text"}
          options={choices[name] && { "": words.useDefault, ...choices[name] }}
          hint={`${words.default(describe(ui, tenant.defaults, name))} ${hints[name]}`}
        />
      ))}
    </FormPage>
  );
};

/** Reads the schedule as a list, but refuses `1,800` or `2,5`, which may mean one wait or two. */
function readSchedule(c: Visit, text: string): number[] {
  if (text === NO_RETRIES) return [];
  const words = c.var.ui.t.policy;
  const refuse = (detail: string): Error => refuseField("retry_schedule", detail);
  const [unclear] = text.split(/,?\s+|;/).filter((part) => /\d,\d/.test(part));
  if (unclear) throw refuse(words.unclearSchedule(unclear, unclear.replaceAll(",", " ")));
  const waits = splitWords(text);
  if (waits.length > 0 && waits.every((wait) => /^\d+(\.\d{1,2})?$/.test(wait)))
    return waits.map(Number);
  throw refuse(words.badSchedule);
}

function readOverride(c: Visit, tenant: TenantDetails, name: Name): unknown {
  const text = field(c, name);
  if (text === undefined) return null;
  const read = (): unknown => {
    if (name === "retry_schedule") return readSchedule(c, text);
    if (name === "transformations") return { true: true, false: false }[text] ?? text;
    return isNumber(tenant, name) ? numberField(c, name) : text;
  };
  return parse(PolicyPatch, { [name]: read() })[name];
}

async function readPolicy(c: Visit, tenant: TenantDetails): Promise<TenantInput> {
  const changed = changedFields(c, overridesOf(tenant));
  const readers = NAMES.filter((name) => changed.has(name)).map((name) => [
    name,
    () => readOverride(c, tenant, name),
  ]);
  const policy = await gather(c, Object.fromEntries(readers));
  return confirmChanges(c, tenant, changed.size > 0 ? { policy } : {});
}

export const tenantPolicyPages = tenantFormPages("/:id/policy", {
  page: (c, tenant) => (
    <PolicyPage
      tenant={tenant}
      hasBucket={Boolean(c.env.ARCHIVE)}
      boundEgresses={egressNames(c.env)}
    />
  ),
  read: readPolicy,
  act: saveChanges,
});
