import { Hono } from "hono";
import type { Child } from "hono/jsx";
import type { EndpointInput, EndpointPatch } from "../../../contract/endpoints.js";
import type { EndpointKind } from "../../../contract/kinds.js";
import { Problem } from "../../../contract/problem.js";
import { createEndpoint, patchEndpoint } from "../../../features/endpoints/endpoints.js";
import { mostInFlight } from "../../../features/endpoints/in-flight.js";
import { type TriedEvent, trySubscription } from "../../../features/endpoints/trials.js";
import type { EndpointDetails } from "../../../features/history/situations.js";
import { visitedCatalog } from "../../catalog.js";
import { field } from "../../forms/read.js";
import { done, type FormResult, formKey } from "../../forms/submit.js";
import { submitOrTry } from "../../forms/trials.js";
import { writerOnly } from "../../guards.js";
import { KINDS } from "../../kinds/index.js";
import { FormProblem } from "../../problems.js";
import { basePathOf } from "../../ui.js";
import { type PageEnv, render, speakOfKind, type Visit, visitedEndpoint } from "../../visit.js";
import { EndpointForm } from "./form.js";
import { leaveOldKind } from "./kind-change.js";
import { chosenKind, readChanges, readNewEndpoint, readSubscription } from "./read.js";

async function formFor(c: Visit, endpoint?: EndpointDetails, tried?: TriedEvent[]): Promise<Child> {
  const catalog = await visitedCatalog(c);
  const kind = endpoint?.kind ?? chosenKind(c);
  return (
    <EndpointForm {...{ kind, catalog, endpoint, tried }} mostInFlight={mostInFlight(c.env)} />
  );
}

async function add(c: Visit, input: EndpointInput): Promise<FormResult> {
  const { account, ui } = c.var;
  const { id, kind, secret, public_key } = await createEndpoint(account, input, {
    idempotencyKey: formKey(c),
  }).catch((error) => {
    const isSecondUse = error instanceof Problem && error.code === "idempotency_conflict";
    throw isSecondUse ? new FormProblem(error.code, ui.t.form.usedAlready) : error;
  });
  const next = `${basePathOf(account)}/endpoints/${id}`;
  if (!KINDS[kind].showsSigning) return done(next, ui.t.form.addedWithoutSecret);
  return public_key ? done(next, ui.t.form.addedWithKey) : { kind: "secret", secret, next };
}

export async function saveChanges(c: Visit, patch: EndpointPatch): Promise<FormResult> {
  const { endpoint, path } = visitedEndpoint(c);
  const { forms } = c.var.ui.t;
  if (Object.keys(patch).length === 0) return done(path, forms.unchanged);
  await patchEndpoint(c.var.account, endpoint.id, patch);
  return done(path, forms.saved);
}

async function tryOnEvents(c: Visit, kind: EndpointKind): Promise<TriedEvent[]> {
  const name = field(c, "tried_event");
  const names = name ? [name, name.replace(/^#/, "")] : [];
  return trySubscription(c.var.account, await readSubscription(c, kind), names);
}

function answer(c: Visit, endpoint?: EndpointDetails): Promise<Response> {
  const page = (): Promise<Child> => formFor(c, endpoint);
  const tried = async (): Promise<Child> =>
    formFor(c, endpoint, await tryOnEvents(c, endpoint?.kind ?? chosenKind(c)));
  return endpoint
    ? submitOrTry(c, {
        page,
        tried,
        read: () => readChanges(c, endpoint),
        act: (patch) => saveChanges(c, patch),
      })
    : submitOrTry(c, {
        page,
        tried,
        read: () => readNewEndpoint(c),
        act: (input) => add(c, input),
      });
}

export const endpointFormPages = new Hono<PageEnv>()
  .use("/new", (c, next) => {
    speakOfKind(c, chosenKind(c));
    return next();
  })
  .get("/new", writerOnly, async (c) => render(c, await formFor(c)))
  .post("/new", (c) => {
    leaveOldKind(c.var.form, chosenKind(c));
    return answer(c);
  })
  .get("/:id/edit", writerOnly, async (c) =>
    render(c, await formFor(c, visitedEndpoint(c).endpoint)),
  )
  .post("/:id/edit", (c) => answer(c, visitedEndpoint(c).endpoint));
