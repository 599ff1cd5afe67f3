import type { EndpointFault } from "../../contract/endpoints.js";
import { obstacleOf } from "../../features/history/display-states.js";
import type { Situation } from "../../features/history/situations.js";
import { iso } from "../../lib/time.js";
import type { Ui } from "../ui.js";

/** Only the operator can mend a fault, and so is told which it is. */
export function faultText({ t, role }: Ui, fault: EndpointFault): string {
  return role === "operator" ? `${t.incidents.faults[fault]}.` : t.obstacles.ourFault;
}

/** Says why an endpoint's deliveries can't be sent, if they can't. Every page uses these words. */
export function obstacleText(ui: Ui, situation: Situation, isTest = false): string | undefined {
  const words = ui.t.obstacles;
  const { fault, receiverPauseEndsAt } = situation;
  switch (obstacleOf(situation, isTest)) {
    case "disabled":
      return words.disabled;
    case "fault":
      return `${words.fault} ${faultText(ui, fault as EndpointFault)}`;
    case "operator_pause":
      return words.operatorPause;
    case "receiver_pause":
      return words.receiverPause(ui.format.timeAndDistance(iso(receiverPauseEndsAt as number)));
    default:
      return undefined;
  }
}
