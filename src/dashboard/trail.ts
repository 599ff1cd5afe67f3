import type { MiddlewareHandler } from "hono";
import { SESSION_LASTS } from "../features/access/sign-ins.js";
import { SavedAnswer } from "../features/idempotency/saved-answers.js";
import { sha256Hex } from "../lib/bytes.js";
import { limitRate } from "../platform/runtime.js";
import { withCursors } from "./ui.js";
import type { PageEnv } from "./visit.js";

/*
 * A pager's way back is the trail of cursors in its URL, which can't grow for ever. So the older part
 * of a long trail is stored, and one cursor stands in for it until Previous gets there.
 */

const LONGEST_TRAIL = 30;
/** No id and no event type starts with this. */
const STAND_IN = "~";

export const foldTrail: MiddlewareHandler<PageEnv> = async (c, next) => {
  const { rt, ui, caller } = c.var;
  if (c.req.method !== "GET") return next();
  const cursor = c.req.query("starting_after");
  const trail = c.req.query("trail")?.split(",") ?? [];
  const savedTrail = (standIn: string): Promise<SavedAnswer<string[]>> =>
    SavedAnswer.ofDeployment(rt, `trail ${standIn}`);
  const goTo = (cursors: (string | undefined)[]): Response =>
    c.redirect(withCursors(ui.here, cursors), 303);

  if (cursor?.startsWith(STAND_IN)) {
    const stored = await (await savedTrail(cursor)).read();
    return goTo(stored?.value ?? []);
  }
  if (trail.length <= LONGEST_TRAIL) return next();
  // A pager passes the limit by one cursor, so a longer trail was not made by one.
  if (trail.length > LONGEST_TRAIL + 1) return goTo([cursor]);
  await limitRate(rt.env, "long lists", caller?.tenant?.id ?? "");
  const standIn = STAND_IN + (await sha256Hex(trail.join()));
  await (await savedTrail(standIn)).create(trail, SESSION_LASTS);
  return goTo([standIn, cursor]);
};
