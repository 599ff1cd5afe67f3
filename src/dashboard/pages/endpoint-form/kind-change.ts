import { EndpointKind } from "../../../contract/kinds.js";
import { DESTINATIONS } from "../../../destinations/index.js";
import { WAS_REFUSED } from "../../forms/own-fields.js";
import { AUTH_SECRETS } from "./auth.js";

/** A new endpoint's form names its kind in this field, which shows when it is sent to another kind's URL. */
export const SHOWN_KIND = "shown_kind";
/** The form gets this field if choosing another kind has cleared a secret, so that it can say so. */
export const SECRETS_LEFT_OUT = "secrets_left_out";

const SECRETS = [...AUTH_SECRETS, "headers", "secret"];

/** Drops what must not follow the typing to another kind's form: its secrets, and the old form's errors. */
export function leaveOldKind(form: URLSearchParams, chosen: EndpointKind): void {
  const old = EndpointKind.safeParse(form.get(SHOWN_KIND)).data ?? chosen;
  if (old === chosen) return;
  const wouldShowUrl = DESTINATIONS[old].isUrlSecret && !DESTINATIONS[chosen].isUrlSecret;
  const secrets = wouldShowUrl ? [...SECRETS, "url"] : SECRETS;
  if (secrets.some((name) => form.get(name)?.trim())) form.set(SECRETS_LEFT_OUT, "1");
  for (const name of [...secrets, WAS_REFUSED]) form.delete(name);
}
