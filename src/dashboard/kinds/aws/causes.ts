import { isThrottling } from "../../../destinations/aws/errors.js";
import type { Words } from "../../words/index.js";

/** The first match wins. A wrong region has the code of a wrong secret, so only its message tells. */
const CAUSES: [RegExp, (t: Words) => string][] = [
  [
    /^(\w+Redirect|IllegalLocationConstraint|InvalidRegion)|valid region|region ('.*' )?is wrong/,
    (t) => t.keyCauses.wrongRegion,
  ],
  [/^kms|\bkms:[a-z]/i, (t) => t.keyCauses.encryption],
  [
    /^(InvalidClientTokenId|UnrecognizedClient|InvalidAccessKeyId|Unauthorized\b)/,
    (t) => t.keyCauses.unknownKey,
  ],
  [/^(SignatureDoesNotMatch|InvalidSignature)/, (t) => t.keyCauses.wrongSecret],
  [/^(AccessDenied|NotAuthorized)/, (t) => t.causes.refused],
  [
    /^(QueueDoesNotExist|[\w.]*NonExistentQueue|NoSuchBucket|ResourceNotFound)/,
    (t) => t.causes.missing,
  ],
];

/** A status says little here: SQS answers 400 to a missing queue, and 403 to three different mistakes. */
export function causeIn(t: Words, detail: string): string | undefined {
  const [code = ""] = detail.split(":");
  if (isThrottling({ code, message: "" })) return t.causes.busy;
  return CAUSES.find(([pattern]) => pattern.test(detail))?.[1](t);
}
