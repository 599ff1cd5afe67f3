import type { Auth } from "../../../contract/auth.js";
import type { EndpointPatch } from "../../../contract/endpoints.js";
import { assertSecretMayStay, tokenUrlOf } from "../../../features/endpoints/auth.js";
import { checkAgainstKind, checkPatch, checkUrl } from "../../../features/endpoints/trials.js";
import { gather } from "../../forms/read.js";
import type { Visit } from "../../visit.js";
import type { Subject } from "./values.js";

export interface Draft extends Subject {
  /** Holds the settings that were typed, and are valid by themselves. */
  valid: EndpointPatch;
  /** Holds all that were typed. A mistake in one part of a setting must not hide one in another. */
  typed: Partial<Record<keyof EndpointPatch, unknown>>;
}

/** Finds the errors that no setting shows by itself. The checks are apart, since each stops at its first error. */
export async function checkDraft(c: Visit, { kind, endpoint, valid, typed }: Draft): Promise<void> {
  const { account } = c.var;
  const { url, headers, ordering, max_in_flight, batch } = valid;
  const { auth, options } = typed as Pick<EndpointPatch, "auth" | "options">;
  const check = (part: EndpointPatch): Promise<void> =>
    checkPatch(account, endpoint?.id, { ...part, kind });
  const tokenUrl = tokenUrlOf(auth);
  const isTokenUrlValid = auth?.type !== "oauth2" || URL.canParse(tokenUrl ?? "");
  const isNewTokenUrl = isTokenUrlValid && tokenUrl !== tokenUrlOf(endpoint?.auth);
  const authAfter: Auth | null = auth === undefined ? (endpoint?.auth ?? null) : auth;
  await gather(c, {
    // This comes first, since it shows what the URL should be like.
    kind: () => checkAgainstKind(endpoint, { kind, url, headers, ordering, batch, auth, options }),
    address: () => url && checkUrl(account, url),
    tokenAddress: () => tokenUrl && isNewTokenUrl && checkUrl(account, tokenUrl, "auth.token_url"),
    headers: () => headers && check({ url, headers, auth: valid.auth, options: valid.options }),
    order: () => check({ ordering, max_in_flight }),
    secret: () =>
      endpoint &&
      isTokenUrlValid &&
      assertSecretMayStay(endpoint, { url: url ?? endpoint.url, auth: authAfter }),
  });
}
