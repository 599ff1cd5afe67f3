import { PENDING_STATES } from "../deliveries/states.sql.js";
import type { Traits } from "../deliveries/traits.sql.js";
import type { Situation } from "./situations.js";

/*
 * A delivery's display state is its state as the dashboard shows it. The API's status says only which queue
 * it is in, so "pending" covers a request in flight, a backlog that can't leave, and an event that arrived
 * and was resent. Every badge, filter and count of the dashboard goes by `displayStateOf`.
 */

/** An account's own pages can show these states. A filter offers them in this order. */
export const DISPLAY_STATES = [
  "queued",
  "sending",
  "retrying",
  "held",
  "paused",
  "delivered",
  "unconfirmed",
  "exhausted",
  "canceled",
  "withdrawn",
] as const;

/** `deleting` is for a tenant that is being deleted, which only the operator's search reaches. */
export type DisplayState = (typeof DISPLAY_STATES)[number] | "deleting";

/** A held delivery waits for someone to fix something. A paused delivery waits for a pause to end. */
const STATE_OF_OBSTACLE = {
  disabled: "held",
  fault: "held",
  operator_pause: "paused",
  receiver_pause: "paused",
} satisfies Record<string, DisplayState>;

type Obstacle = keyof typeof STATE_OF_OBSTACLE;

/** Says what holds an endpoint's deliveries. A test event is sent despite disabling or a receiver's pause. */
export function obstacleOf(situation: Situation, isTest = false): Obstacle | undefined {
  if (situation.status === "disabled" && !isTest) return "disabled";
  if (situation.fault) return "fault";
  if (situation.isPausedByOperator) return "operator_pause";
  return situation.receiverPauseEndsAt && !isTest ? "receiver_pause" : undefined;
}

/** The first rule that applies wins. Only a pending delivery needs its endpoint's situation. */
export function displayStateOf(
  traits: Traits,
  situation: Situation | undefined,
  isInFlight: boolean,
): DisplayState {
  const { state } = traits;
  if (traits.hasArrived) return "delivered";
  if (traits.isWithdrawn) return "withdrawn";
  if (state === "exhausted") return traits.hasTimedOut ? "unconfirmed" : "exhausted";
  if (state === "canceled" || situation?.status === "deleted") return "canceled";
  if (isInFlight) return "sending";
  if (situation?.status === "tenant_deleting") return "deleting";
  const obstacle = situation && obstacleOf(situation, state === "test");
  if (obstacle) return STATE_OF_OBSTACLE[obstacle];
  return traits.hasLastFailed ? "retrying" : "queued";
}

const NOTHING_TO_MEND: DisplayState[] = ["delivered", "canceled", "withdrawn"];

/** Each of these filters matches several display states. */
const GROUPS = {
  /** Matches the deliveries that an endpoint's pending count includes. */
  pending: (_, { state }) => PENDING_STATES.includes(state),
  failing: (displayState, { hasLastFailed }) =>
    hasLastFailed && !NOTHING_TO_MEND.includes(displayState),
  /** Matches whatever made an endpoint fail, even if it has since been withdrawn or was only a resend. */
  last_failed: (_, { hasLastFailed }) => hasLastFailed,
} satisfies Record<string, (displayState: DisplayState, traits: Traits) => boolean>;

type Group = keyof typeof GROUPS;
export const DISPLAY_GROUPS = Object.keys(GROUPS) as Group[];

export type DisplayFilter = (typeof DISPLAY_STATES)[number] | Group;

export function isUnderFilter(
  filter: DisplayFilter,
  displayState: DisplayState,
  traits: Traits,
): boolean {
  return filter in GROUPS ? GROUPS[filter as Group](displayState, traits) : filter === displayState;
}
