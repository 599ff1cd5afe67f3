import { MAX_NESTING } from "./limits.js";
import { fieldsProblem, say } from "./problem.js";

/** These count the levels of JSON around `data`, in one event and in a batch's body. */
export const EVENT_LEVELS = 1;
export const BATCH_LEVELS = 3;

/** Counts open brackets across chunks, and throws once `data` is nested too deep. */
export function depthGauge(outerLevels: number): (chunk: Uint8Array) => void {
  let depth = 0;
  let index = 0;
  let inString = false;
  let escaped = false;
  return (chunk) => {
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (escaped) escaped = false;
      else if (byte === 0x22) inString = !inString;
      else if (inString) escaped = byte === 0x5c;
      else if (byte === 0x7d || byte === 0x5d) depth--;
      else if (byte === 0x2c && depth === BATCH_LEVELS - 1) index++;
      else if ((byte === 0x7b || byte === 0x5b) && ++depth > MAX_NESTING + outerLevels) {
        const location =
          outerLevels === BATCH_LEVELS
            ? { field: `events[${index}].data`, index }
            : { field: "data" };
        const detail = say.nestedTooDeep(MAX_NESTING);
        throw fieldsProblem("invalid_request", [{ ...location, detail }]);
      }
    }
  };
}
