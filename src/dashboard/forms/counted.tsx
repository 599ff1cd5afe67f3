import { Hono } from "hono";
import type { Child } from "hono/jsx";
import type { Count } from "../../features/jobs/counting.js";
import { Buttons, Form, Hidden, QueryForm } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Facts } from "../components/parts.js";
import type { Ui } from "../ui.js";
import type { PageEnv, Visit } from "../visit.js";
import { asFirstSent, TENANT_STAMP } from "./own-fields.js";
import { field, sentValues } from "./read.js";
import { answerQuery, type FormResult, submit } from "./submit.js";

/** An action on many things takes two pages: the reader chooses them, then sees their count and confirms. */
interface CountedAction<Input> {
  heading(c: Visit): { title: string; subtitle?: string; back: string };
  fields(c: Visit): Child;
  /** Reads the choice from the second page's query, and from the same fields when that page is submitted. */
  read(c: Visit): Promise<Input>;
  preview(c: Visit, input: Input, countedAt: number): Promise<Preview>;
  act(c: Visit, input: Input, countedAt: number): Promise<FormResult>;
}

export interface Preview {
  facts: [name: string, value: Child][];
  message: Child;
  /** There is no button if there is nothing to confirm. */
  button?: { label: string; look?: "danger" };
}

/** The query has this parameter once the reader has asked for the count. */
const COUNT = "count";
/** This hidden field holds the time at which the count was made. */
const COUNTED_AT = "counted_at";

function countedAt(c: Visit): number {
  const time = c.req.method === "POST" ? Number(field(c, COUNTED_AT)) : Number.NaN;
  return Number.isSafeInteger(time) && time > 0 ? Math.min(time, Date.now()) : Date.now();
}

export function previewCount({ t, format }: Ui, { matched, isPartial }: Count): string {
  return isPartial ? t.jobs.atLeast(format.number(matched)) : format.number(matched);
}

export function periodText({ t, format }: Ui, since: string, until: string): string {
  return t.recover.between(format.time(since), format.time(until));
}

/** Returns what the reader chose, without the fields that the dashboard adds. */
function choiceOf(c: Visit): URLSearchParams {
  const ownFields = [COUNT, COUNTED_AT, "csrf", "page", TENANT_STAMP];
  const chosen = asFirstSent(sentValues(c)).filter(([name]) => !ownFields.includes(name));
  return new URLSearchParams(chosen);
}

export function countedPages<Input>(action: CountedAction<Input>): Hono<PageEnv> {
  function choosing(c: Visit): Child {
    const { t, here } = c.var.ui;
    const { back, ...heading } = action.heading(c);
    return (
      <Page {...heading} narrow about={null}>
        <QueryForm to={here.pathname} class="card stack">
          <Hidden values={[[COUNT, "1"]]} />
          {action.fields(c)}
          <Buttons submit={t.recover.count} cancel={back} />
        </QueryForm>
      </Page>
    );
  }

  async function confirming(c: Visit): Promise<Child> {
    const { t, here } = c.var.ui;
    const { back, ...heading } = action.heading(c);
    const time = countedAt(c);
    const { facts, message, button } = await action.preview(c, await action.read(c), time);
    return (
      <Page {...heading} narrow about={null}>
        <div class="card stack">
          <Facts facts={facts} />
          {message}
          {button && (
            <Form to={here.pathname} submit={button.label} look={button.look} cancel={back}>
              <Hidden values={[...choiceOf(c), [COUNTED_AT, String(time)]]} />
            </Form>
          )}
          <p>
            <a href={`${here.pathname}?${choiceOf(c)}`}>{t.recover.change}</a>
          </p>
        </div>
      </Page>
    );
  }

  return new Hono<PageEnv>()
    .get("/", (c) => answerQuery(c, choosing, field(c, COUNT) ? confirming : choosing))
    .post("/", (c) =>
      submit(c, {
        page: confirming,
        read: () => action.read(c),
        act: (input) => action.act(c, input, countedAt(c)),
      }),
    );
}
