import type { Delivery } from "../contract/deliveries.js";
import { SECOND } from "../lib/time.js";
import type { Pace } from "./components/live.js";

/* What a delivery's attempts tell, beyond its status. */

/** Its status doesn't say, since a resend takes it back to pending. */
export function hasArrived({ status, attempts }: Delivery): boolean {
  return status === "delivered" || attempts.some(({ error }) => !error);
}

/** What became of the resend of an event that had arrived, unless that arrived too. */
export function fateOfResend(
  delivery: Delivery,
): "waiting" | "refused" | "failed" | "canceled" | undefined {
  const { status, attempts } = delivery;
  if (status === "delivered" || !hasArrived(delivery)) return undefined;
  if (status === "canceled") return "canceled";
  const { error, status_code: code } = attempts.at(-1) ?? {};
  if (!error) return "waiting";
  return error === "http_status" && Number(code) < 500 ? "refused" : "failed";
}

/** A page asks often while an attempt is due, and otherwise seldom. */
export function paceFor(deliveries: Delivery[]): Pace {
  const isDue = ({ next_attempt_at: next }: Delivery): boolean =>
    next !== null && Math.abs(Date.parse(next) - Date.now()) < 30 * SECOND;
  return deliveries.some(isDue) ? "fast" : "slow";
}
