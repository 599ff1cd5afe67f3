import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { Problem } from "../../contract/problem.js";
import { limitRate } from "../../operations/context.js";
import { signInWithKey, signInWithLink, signOut } from "../../operations/sign-ins.js";
import { Field, Form } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { readSession, writeSession } from "../cookies.js";
import { SIGN_IN } from "../guards.js";
import { useUi } from "../ui.js";
import { field, type PageEnv, plain, refuseField, render, submit, type Visit } from "../visit.js";

const SignIn: FC = () => {
  const { t, here } = useUi();
  return (
    <Page title={t.signIn.title} subtitle={t.signIn.intro} narrow>
      {here.searchParams.has("spent") && (
        <p class="notice bad" role="alert">
          {t.signIn.badLink}
        </p>
      )}
      <div class="card">
        <Form to={SIGN_IN} submit={t.signIn.title}>
          <Field name="key" label={t.signIn.key} type="password" />
        </Form>
      </div>
    </Page>
  );
};

function limitSignIns(c: Visit): Promise<void> {
  return limitRate(c.env, "sign-ins", c.req.header("cf-connecting-ip") ?? "");
}

/** Ends the browser's session, and starts the one that `token` names. */
async function switchSession(c: Visit, token: string | null): Promise<Response> {
  const previous = readSession(plain(c));
  if (previous) await signOut(c.var.rt, previous);
  writeSession(plain(c), token);
  return c.redirect(token ? "/dashboard" : SIGN_IN, 303);
}

export const signInPages = new Hono<PageEnv>()
  .get("/sign-in", (c) => render(c, <SignIn />))
  .post("/sign-in", (c) =>
    submit(
      c,
      () => <SignIn />,
      async () => {
        await limitSignIns(c);
        const token = await signInWithKey(c.var.rt, field(c, "key") ?? "").catch((error) => {
          const isUnknown = error instanceof Problem && error.code === "unauthorized";
          throw isUnknown ? refuseField("key", c.var.ui.t.signIn.badKey, "unauthorized") : error;
        });
        return switchSession(c, token);
      },
    ),
  )
  .get("/link/:token", async (c) => {
    // Hono answers HEAD with the GET handler, and a link checker must not use the link up.
    if (c.req.method === "HEAD") return c.body(null);
    await limitSignIns(c);
    const token = await signInWithLink(c.var.rt, c.req.param("token"));
    return token ? switchSession(c, token) : c.redirect(`${SIGN_IN}?spent`, 303);
  });

export const signOutPages = new Hono<PageEnv>().post("/sign-out", (c) => switchSession(c, null));
