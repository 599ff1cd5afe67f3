import { restorePlus, timeAfter } from "../../contract/common.js";

/** Adds the zero seconds that Java leaves out, and the zone that Python may, which Svix reads as UTC. */
function complete(time: string): string {
  return time.replace(/(T\d\d:\d\d)(?![:\d])/, "$1:00").replace(/T[\d:.]+$/, "$&Z");
}

export const SvixTime = timeAfter(complete);

export const SvixTimeInQuery = timeAfter((time) => restorePlus(complete(time)));
