import { type ErrorMessages, englishOnly } from "./message.js";

/** Messages about event types. The JSON Schema checker words its own findings. */
export const catalog = {
  notAnObjectOrArray: englishOnly("must be a JSON object or array"),
  notASchema: englishOnly("must be a JSON Schema, as an object"),
  enforceNeedsSchema: englishOnly("needs a schema; send one, or enforce: false"),
  enforceNeedsLiveKey: englishOnly(
    "Both environments share the catalog, so a test key can't enforce a type, or change one that any other has written. Use a live key.",
  ),
  typeBusy: englishOnly("Others are changing this type at the same time. Try again."),
} satisfies ErrorMessages;
