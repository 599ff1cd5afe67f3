import { restorePlus, timeAfter } from "../../contract/common.js";

/** Java leaves out seconds that are zero, and Python a zone that it wasn't given. Svix reads that as UTC. */
function complete(time: string): string {
  return time.replace(/(T\d\d:\d\d)(?![:\d])/, "$1:00").replace(/T[\d:.]+$/, "$&Z");
}

export const SvixTime = timeAfter(complete);

export const SvixTimeInQuery = timeAfter((time) => restorePlus(complete(time)));
