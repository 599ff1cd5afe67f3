import { MAX_UNRECORDED_IN_BATCHES } from "../../contract/limits.js";
import type { Reply } from "../../destinations/destination.js";
import type { DueDelivery } from "../queue.sql.js";
import type { DispatcherState } from "../state.js";
import { FAILURE_STANDS, type Token } from "./tokens.js";

const UNAUTHORIZED = 401;

/**
 * Returns whether a request that went with a token gets a second try, with a new one. Its reply is then not
 * recorded, and its deliveries are read from D1 again. So an edit, a withdrawal or a pause stops the second
 * try as it would any request.
 */
export function grantSecondTry(
  saved: DispatcherState,
  deliveries: DueDelivery[],
  token: Token,
  { statusCode }: Reply,
): boolean {
  const ids = deliveries.map(({ id }) => id);
  const others = saved.secondTries.filter((id) => !ids.includes(id));
  const isSecondTry = others.length < saved.secondTries.length;
  saved.secondTries = others;
  if (statusCode !== UNAUTHORIZED) return false;
  const current = saved.token?.sealed === token.sealed ? saved.token : null;
  if (current && isSecondTry) current.refusedAt = Date.now();
  // A receiver that has just refused a new token has another cause, and a backlog would use up a token for each event.
  if (isSecondTry || Date.now() < (current?.refusedAt ?? 0) + FAILURE_STANDS) return false;
  // Other requests with this token are refused too, and only the first of them replaces it.
  if (current) saved.token = null;
  // A delivery that is canceled before its second try is never taken off the list.
  saved.secondTries = [...others, ...ids].slice(-MAX_UNRECORDED_IN_BATCHES);
  return true;
}
