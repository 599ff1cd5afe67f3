import { doOnce } from "../../features/idempotency/once.js";
import type { PlatformCaller } from "../../features/tenants/single-environment.js";
import { HOUR } from "../../lib/time.js";
import type { AppContext } from "../../platform/http/context.js";
import type { Runtime } from "../../platform/runtime.js";
import { newKsuid } from "./ids.js";

export const KEY_LASTS = 12 * HOUR;

export interface SvixAnswer {
  status: 200 | 201 | 202 | 204;
  text: string;
}

/**
 * Follows Svix's rule: a key repeats the first success of the same token on the same URL, whatever the
 * body. Publishing doesn't use this, since it stores its key in the same transaction as the message.
 */
export function replyOnce(
  rt: Runtime,
  { keyId }: PlatformCaller,
  { key, c }: { key: string; c: AppContext },
  work: (ksuid: string) => Promise<SvixAnswer>,
): Promise<SvixAnswer> {
  const once = { name: [keyId, key, c.req.url], keptFor: KEY_LASTS, seed: newKsuid() };
  return doOnce(rt, { ...once, aboutTenant: () => c.get("tenantId") }, work);
}
