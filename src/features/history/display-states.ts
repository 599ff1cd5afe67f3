import { PENDING_STATES } from "../deliveries/states.sql.js";
import type { Traits } from "../deliveries/traits.sql.js";
import type { Situation } from "./situations.js";

/*
 * A delivery's displayState is its state for people. The API's status says only which queue it is in, so
 * "pending" covers a request in flight, a backlog that can't leave, and an event that arrived and was
 * resent. Every badge, filter and count of the dashboard goes by `displayStateOf`.
 */

/** Those that an account's own pages can show, in the order in which a filter offers them. */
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

/** A held delivery waits for someone to mend something. A paused one waits for a pause to end. */
const STATE_OF_OBSTACLE = {
  disabled: "held",
  fault: "held",
  operator_pause: "paused",
  receiver_pause: "paused",
} satisfies Record<string, DisplayState>;

export type Obstacle = keyof typeof STATE_OF_OBSTACLE;

/** What keeps an endpoint's deliveries from leaving. A test passes a disabled endpoint and a receiver's pause. */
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

/** Filters that take several displayStates. */
const GROUPS = {
  /** What an endpoint's count of pending deliveries counts. */
  pending: (_, { state }) => PENDING_STATES.includes(state),
  failing: (displayState, { hasLastFailed }) =>
    hasLastFailed && !NOTHING_TO_MEND.includes(displayState),
  /** What made an endpoint fail, even if it has since been withdrawn or was only a resend. */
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
