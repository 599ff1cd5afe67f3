import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { parse } from "../../contract/parse.js";
import { PauseInput, type PauseState } from "../../contract/pausing.js";
import { listPauseStates, pause, resume } from "../../features/pausing/pausing.js";
import { countPausedOrZero } from "../../features/tenants/details.js";
import { Action } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { Card, LinkButton } from "../components/parts.js";
import { done, perform } from "../forms/submit.js";
import { ADMIN_PATH, useUi } from "../ui.js";
import { type PageEnv, render } from "../visit.js";
import { JOBS } from "./across-tenants.js";
import { TENANTS } from "./tenant-parts.js";

export const PAUSING = `${ADMIN_PATH}/incidents/pause`;

/** A tenant's pause is deliberate, so this reminds the operator and is no problem of Recado's. */
export const PausedTenants: FC<{ count: number }> = ({ count }) => {
  const { t, format } = useUi();
  if (count === 0) return null;
  return (
    <p class="notice warn">
      {t.tenantPausing.count(format.number(count))}{" "}
      <a href={`${TENANTS}?paused=true`}>{t.tenantPausing.seePaused}</a>
    </p>
  );
};

const EnvironmentCard: FC<PauseState> = ({ environment, since }) => {
  const { t, format } = useUi();
  const words = t.pausing;
  const name = t.environment[environment];
  return since ? (
    <Card title={name} aside={<span class="badge bad">{words.paused}</span>}>
      <p>
        <strong>{words.since(format.time(since))}</strong> {words.resumeEffect}
      </p>
      <div class="row">
        <Action to={`${PAUSING}/${environment}/resume`} label={words.resume(name)} look="primary" />
        <LinkButton to={`${JOBS}/withdraw`} label={t.jobs.withdraw} />
      </div>
    </Card>
  ) : (
    <Card title={name} aside={<span class="badge good">{words.sending}</span>}>
      <p>{words.pauseEffect}</p>
      <Action to={`${PAUSING}/${environment}/pause`} label={words.pause(name)} look="danger" />
    </Card>
  );
};

export const pausingPages = new Hono<PageEnv>()
  .get("/", async (c) => {
    const words = c.var.ui.t.pausing;
    const [states, pausedTenants] = await Promise.all([
      listPauseStates(c.var.rt),
      countPausedOrZero(c.var.rt),
    ]);
    return render(
      c,
      <Page title={words.title} subtitle={words.intro} narrow refresh="slow">
        <Live id="environments" class="stack">
          {states.map((state) => (
            <EnvironmentCard {...state} />
          ))}
          <PausedTenants count={pausedTenants} />
        </Live>
        <p>
          {words.oneTenant} <a href={TENANTS}>{c.var.ui.t.tenants.all}</a>
        </p>
      </Page>,
    );
  })
  .post("/:environment/:action{pause|resume}", (c) =>
    perform(c, PAUSING, async () => {
      const { t } = c.var.ui;
      const { environment } = parse(PauseInput, { environment: c.req.param("environment") });
      const act = c.req.param("action") === "pause" ? pause : resume;
      const { paused } = await act(c.var.rt, environment);
      const say = paused ? t.pausing.wasPaused : t.pausing.wasResumed;
      return done(PAUSING, say(t.environment[environment]));
    }),
  );
