import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { z } from "zod";
import { ActorName } from "../../contract/audit.js";
import { parse } from "../../contract/parse.js";
import { Problem } from "../../contract/problem.js";
import { ADMIN, authenticate } from "../../features/access/access.js";
import {
  resumeSession,
  signInWithKey,
  signInWithLink,
  signOut,
} from "../../features/access/sign-ins.js";
import { limitRate } from "../../platform/runtime.js";
import { Field, Section } from "../components/fields.js";
import { Form } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { readCookie, writeCookie } from "../cookies.js";
import { RESUME_KEY, RESUME_NAME } from "../forms/own-fields.js";
import { field } from "../forms/read.js";
import { submit } from "../forms/submit.js";
import { refuseField } from "../problems.js";
import { ADMIN_PATH, basePathOf, SIGN_IN, useUi } from "../ui.js";
import { admit, type PageEnv, plain, render, type Visit } from "../visit.js";

interface SignInProps {
  isInterrupted?: boolean;
  signedInTo?: string;
  /** This leads to the platform's panel, for a reader who came from there and so has no key. */
  panelUrl?: string;
}

const SignIn: FC<SignInProps> = ({ isInterrupted, signedInTo, panelUrl }) => {
  const { t, here, brand, readerName } = useUi();
  const isSpent = here.searchParams.has("spent");
  const form = (
    <Form to={SIGN_IN} submit={t.signIn.title}>
      <Field name="key" label={t.signIn.key} type="password" />
      <Field name="name" label={t.signIn.name} hint={t.signIn.nameHint} value={readerName} />
    </Form>
  );
  return (
    <Page title={t.signIn.title} subtitle={!panelUrl && t.signIn.intro} narrow>
      {(isSpent || isInterrupted) && (
        <p class={`notice ${isSpent ? "bad" : "warn"}`} role="alert">
          {isSpent ? t.signIn.badLink : t.signIn.ended}
        </p>
      )}
      {signedInTo && (
        <p>
          <a href="/dashboard">{t.signIn.stillIn(signedInTo)}</a>
        </p>
      )}
      {panelUrl ? (
        <div class="card stack">
          <p>{t.signIn.fromPlatform}</p>
          <div class="row">
            <a class="button primary" href={panelUrl} target="_top">
              {t.nav.returnTo(brand.name ?? new URL(panelUrl).host)}
            </a>
          </div>
          <Section summary={t.signIn.withKey}>{form}</Section>
        </div>
      ) : (
        <div class="card">{form}</div>
      )}
    </Page>
  );
};

const isFramed = (c: Visit): boolean => c.req.header("sec-fetch-dest") === "iframe";

/** If the sign-in link gave no return URL, a frame still shows that the page around it is the platform's. */
function panelUrlOf(c: Visit): string | undefined {
  const { caller, ui } = c.var;
  if (caller) return undefined;
  return ui.returnUrl ?? (isFramed(c) ? ui.brand.frameAncestors?.split(" ")[0] : undefined);
}

function limitSignIns(c: Visit): Promise<void> {
  return limitRate(c.env, "sign-ins", c.req.header("cf-connecting-ip") ?? "");
}

/** Ends the browser's session, and starts the one that `token` names. */
async function switchSession(c: Visit, token: string | null): Promise<void> {
  const previous = readCookie(plain(c), "session");
  if (previous) await signOut(c.var.rt, previous);
  writeCookie(plain(c), "session", token);
}

function readName(c: Visit): string | null {
  return parse(z.object({ name: ActorName.optional() }), { name: field(c, "name") }).name ?? null;
}

async function signInWith(c: Visit, key: string, name: string | null): Promise<string> {
  await limitSignIns(c);
  // The operator's pages can't be framed, so even the page to sign out on would be blocked.
  if (isFramed(c) && (await authenticate(c.var.rt, key).catch(() => null)) === ADMIN)
    throw refuseField("key", c.var.ui.t.signIn.notInFrame, "forbidden");
  const token = await signInWithKey(c.var.rt, key, name).catch((error) => {
    const isUnknown = error instanceof Problem && error.code === "unauthorized";
    throw isUnknown ? refuseField("key", c.var.ui.t.signIn.badKey, "unauthorized") : error;
  });
  await switchSession(c, token);
  writeCookie(plain(c), "name", name);
  writeCookie(plain(c), "return", null);
  return token;
}

/** Returns the page that the reader was on their way to, if they may see it, or else their first page. */
export function landingPage(c: Visit): string {
  const { tenant, environment } = c.var.caller ?? {};
  const basePath =
    tenant && environment ? basePathOf({ tenantId: tenant.id, environment }) : ADMIN_PATH;
  const next = readCookie(plain(c), "next");
  if (!next) return basePath;
  writeCookie(plain(c), "next", null);
  const isOwn = next.startsWith(c.var.caller === ADMIN ? "/dashboard/" : `${basePath}/`);
  return isOwn && /^[!-~]+$/.test(next) ? next : basePath;
}

export const signInPages = new Hono<PageEnv>()
  .get("/sign-in", (c) => {
    const tenant = c.var.caller?.tenant;
    const isInterrupted = Boolean(readCookie(plain(c), "next"));
    return render(
      c,
      <SignIn
        isInterrupted={isInterrupted}
        signedInTo={tenant?.name ?? tenant?.id}
        panelUrl={panelUrlOf(c)}
      />,
    );
  })
  .post("/sign-in", (c) => {
    // A saved answer can't set the cookie again, and signing in twice does no harm.
    c.var.form.delete("page");
    return submit(c, {
      page: () => <SignIn />,
      read: () => readName(c),
      async act(name) {
        await signInWith(c, field(c, "key") ?? "", name);
        return { to: "/dashboard" };
      },
    });
  })
  .get("/link/:token", async (c) => {
    // Hono answers HEAD with the GET handler, and a link checker must not use the link up.
    if (c.req.method === "HEAD") return c.body(null);
    await limitSignIns(c);
    const session = await signInWithLink(c.var.rt, c.req.param("token"));
    if (!session) return c.redirect(`${SIGN_IN}?spent`, 303);
    await switchSession(c, session.token);
    writeCookie(plain(c), "return", session.returnUrl);
    if (session.locale) writeCookie(plain(c), "lang", null);
    return c.redirect("/dashboard", 303);
  })
  // With no sign-in left there is nothing to guard, and no reason to hold the form.
  .post("/sign-out", async (c, next) => (c.var.caller ? next() : c.redirect(SIGN_IN, 303)))
  .post("*", async (c, next) => {
    // A held form may bring a key. If that is bad, the form is held again, and says so.
    const key = field(c, RESUME_KEY);
    const name = ActorName.safeParse(field(c, RESUME_NAME)).data ?? null;
    const token = key && (await signInWith(c, key, name).catch(() => null));
    const session = token && (await resumeSession(c.var.rt, token));
    if (session) await admit(c, session);
    return next();
  });

export const signOutPages = new Hono<PageEnv>().post("/sign-out", async (c) => {
  await switchSession(c, null);
  return c.redirect(SIGN_IN, 303);
});
