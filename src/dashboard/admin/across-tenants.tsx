import type { Child } from "hono/jsx";
import { AdminRecoverInput } from "../../contract/deliveries.js";
import type { Job, Matched } from "../../contract/jobs.js";
import { parse } from "../../contract/parse.js";
import { AdminWithdrawInput } from "../../contract/withdrawals.js";
import {
  countRecoveryAcrossTenants,
  recoverAcrossTenants,
} from "../../features/recovery/recovery.js";
import { previewWithdrawal, withdrawAcrossTenants } from "../../features/withdrawal/withdrawal.js";
import { DAY } from "../../lib/time.js";
import { Choices, Field, PeriodFields } from "../components/fields.js";
import { countedPages, type Preview, periodText, previewCount } from "../forms/counted.js";
import { splitWords } from "../forms/lists.js";
import { field, gather, readPeriod } from "../forms/read.js";
import type { FormResult } from "../forms/submit.js";
import { asCounted, countedPeriod, isAskedFor, readRecovery } from "../pages/recover.js";
import { refuseField } from "../problems.js";
import { ADMIN_PATH, type Ui } from "../ui.js";
import type { Visit } from "../visit.js";

export const JOBS = `${ADMIN_PATH}/jobs`;

type Audience = Pick<AdminRecoverInput, "environment" | "tenant_ids">;

function audienceFields({ t }: Ui): Child {
  return (
    <>
      <Field name="environment" label={t.jobs.environment} options={t.environment} value="live" />
      <Field name="tenant_ids" label={t.jobs.tenants} hint={t.jobs.tenantsHint} />
    </>
  );
}

/** A list of nothing but commas stays an empty list, which is refused, and never means every tenant. */
function readAudience(c: Visit): object {
  const ids = field(c, "tenant_ids");
  return { environment: field(c, "environment"), tenant_ids: ids && splitWords(ids) };
}

function audienceFacts({ t }: Ui, { environment, tenant_ids }: Audience): Preview["facts"] {
  return [
    [t.jobs.environment, t.environment[environment]],
    [t.jobs.tenants, tenant_ids?.join(", ") ?? t.jobs.everyTenant],
  ];
}

function toJobPage(job: Job | Matched): FormResult {
  return { to: "id" in job ? `${JOBS}/${job.id}` : JOBS };
}

export const recoverAcrossPages = countedPages<AdminRecoverInput>({
  heading: ({ var: { ui } }) => ({ title: ui.t.jobs.recover, back: JOBS }),
  fields({ var: { ui } }) {
    const { recover, jobs } = ui.t;
    const choices = [
      { value: "enable", label: jobs.enable },
      { value: "canceled", label: `${recover.also}: ${recover.canceled.toLowerCase()}` },
    ];
    return (
      <>
        <p>{recover.intro}</p>
        {audienceFields(ui)}
        <PeriodFields from={Date.now() - DAY} hints={[recover.periodHint, recover.untilHint]} />
        <Choices name="also" type="checkbox" legend={jobs.options} choices={choices} />
      </>
    );
  },
  read: async (c) =>
    parse(AdminRecoverInput, {
      ...(await readRecovery(c)),
      ...readAudience(c),
      enable: isAskedFor(c, "enable"),
    }),
  async preview(c, input, countedAt) {
    const { ui, rt } = c.var;
    const { recover, jobs } = ui.t;
    const count = await countRecoveryAcrossTenants(rt, input, "preview", asCounted(countedAt));
    const isEmpty = count.matched === 0 && !count.isPartial;
    const text = isEmpty
      ? recover.nothing
      : `${recover.toSend(previewCount(ui, count))} ${jobs.heldIfDisabled}`;
    return {
      facts: [
        ...audienceFacts(ui, input),
        [recover.period, countedPeriod(ui, input, countedAt)],
        [recover.also, isAskedFor(c, "canceled") && recover.canceled],
        [jobs.options, input.enable && jobs.enable],
        [jobs.toEnable, input.enable && ui.format.number(count.endpoints ?? 0)],
      ],
      message: <p class="notice plain">{text}</p>,
      button: isEmpty && !count.endpoints ? undefined : { label: recover.send },
    };
  },
  act: async (c, input, countedAt) =>
    toJobPage(await recoverAcrossTenants(c.var.rt, input, asCounted(countedAt))),
});

async function readWithdrawal(c: Visit): Promise<AdminWithdrawInput> {
  const words = c.var.ui.t.jobs;
  const reference = field(c, "reference");
  const check = (name: string, ifMissing: string) => (): void => {
    if (reference && field(c, name)) throw refuseField(name, words.notBoth);
    if (!reference && !field(c, name)) throw refuseField(name, ifMissing);
  };
  const { period } = await gather(c, {
    type: check("type", words.needsType),
    since: check("since", c.var.ui.t.recover.needsStart),
    until: check("until", words.needsEnd),
    period: () => readPeriod(c),
  });
  return parse(AdminWithdrawInput, {
    ...readAudience(c),
    ...period,
    reference,
    type: field(c, "type"),
  });
}

export const withdrawPages = countedPages<AdminWithdrawInput>({
  heading: ({ var: { ui } }) => ({ title: ui.t.jobs.withdraw, back: JOBS }),
  fields({ var: { ui } }) {
    const words = ui.t.jobs;
    return (
      <>
        <p>{words.withdrawIntro}</p>
        {audienceFields(ui)}
        <Field name="reference" label={words.reference} hint={words.referenceHint} />
        <Field name="type" label={words.type} hint={words.typeHint} />
        <PeriodFields hints={[ui.t.forms.wholeDay]} />
      </>
    );
  },
  read: readWithdrawal,
  async preview({ var: { ui, rt } }, input, time) {
    const words = ui.t.jobs;
    const count = await previewWithdrawal(rt, input, time);
    const facts: Preview["facts"] = [
      ...audienceFacts(ui, input),
      [words.reference, input.reference],
      [words.type, input.type],
      [ui.t.recover.period, input.since && input.until && periodText(ui, input.since, input.until)],
    ];
    if (count.matched === 0 && !count.isPartial)
      return { facts, message: <p class="notice plain">{words.nothingToWithdraw}</p> };
    const message = (
      <p class="notice bad">
        <strong>{words.toWithdraw(previewCount(ui, count))}</strong> {words.withdrawWarning}{" "}
        {rt.env.ARCHIVE && `${words.archivedToo} `}
        {input.reference && !input.tenant_ids && words.sharedReference}
      </p>
    );
    return { facts, message, button: { label: words.withdrawNow, look: "danger" } };
  },
  act: async (c, input, countedAt) =>
    toJobPage(await withdrawAcrossTenants(c.var.rt, input, countedAt)),
});
