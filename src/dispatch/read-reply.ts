import type { Reply } from "../destinations/destination.js";
import { isElsewhere } from "../features/rendering/render.js";
import { hideSecrets } from "../features/rendering/secrets.js";
import type { AttemptResult } from "./decide.js";
import type { PreparedParcel } from "./prepare.js";
import { type Carried, detailOf } from "./render.js";

/** Has the endpoint's kind read a reply, and masks the secrets in what the attempts will keep of it. */
export function readReply(
  { recipe, request, token }: PreparedParcel,
  { deliveries, routing }: Carried,
  reply: Reply,
): Pick<AttemptResult, "reply" | "reading"> {
  const asked = { itemCount: deliveries.length, profile: recipe.profile };
  const reading = recipe.destination.read(reply, asked, Date.now());
  if (request && "error" in request) Object.assign(reading, request.waits);
  // Another origin speaks for its own event, and not for the endpoint.
  if (isElsewhere(recipe, routing)) Object.assign(reading, { pauseMs: 0, disableAs: null });
  reading.results = reading.results.map((result) =>
    result.detail ? { ...result, detail: detailOf(result.detail, recipe) } : result,
  );

  // A receiver may quote its token or the URL that it was called at, and a network error may quote the URL.
  const secrets = [...recipe.secrets, ...recipe.urlSecrets, ...(token?.secrets ?? [])];
  const { body, detail } = reply;
  const hidden = {
    body: body && hideSecrets(body, secrets),
    detail: detail && hideSecrets(detail, secrets),
  };
  return { reply: { ...reply, ...hidden }, reading };
}
