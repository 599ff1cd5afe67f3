import { PROFILES } from "../../profiles/index.js";

export const USER_AGENT = "Recado/1";

const HTTP_OWNED =
  /^(host|connection|keep-alive|upgrade|te|trailer|transfer-encoding|expect|user-agent|accept-encoding|cdn-loop|content-(type|length|encoding)|proxy-.*|cf-(?!access-).*)$/;

/** These profiles' headers are reserved for all tenants. Don't add one: its names may be stored already. */
const RESERVING = [PROFILES.standard, PROFILES.loja, PROFILES.qorvie];

/** Returns whether HTTP, Cloudflare or a signature owns a name, so that it can't be a custom header. */
export function isOwnedHeader(name: string, tenantPrefix: string): boolean {
  const lower = name.toLowerCase();
  const isSigned = RESERVING.some(({ scheme, policy }) =>
    Object.keys(scheme.headers).some((suffix) =>
      [tenantPrefix, policy.header_prefix].some(
        (prefix) => `${prefix}-${suffix}`.toLowerCase() === lower,
      ),
    ),
  );
  return isSigned || HTTP_OWNED.test(lower);
}
