import type { Profile } from "./profile.js";
import { standard } from "./standard.js";

/** Suits receivers that were written for Svix. */
export const svix: Profile = {
  ...standard,
  eventIdPrefix: "msg",
  policy: {
    ...standard.policy,
    envelope: "none",
    header_prefix: "svix",
    retry_schedule: [5, 300, 1800, 7200, 18_000, 36_000, 36_000],
    jitter: 0.2,
    timeout_seconds: 30,
    disable_after_seconds: 5 * 86_400,
    retention_days: 90,
  },
  // Svix keeps no order, so its receivers expect requests side by side.
  initialInFlight: 6,
  goneDisables: false,
  honorsDeliveryHeader: true,
};
