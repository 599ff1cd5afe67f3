import type { Actor } from "../../contract/audit.js";
import type { KeyId } from "../../contract/ids.js";
import type { KeyScope } from "../../contract/keys.js";
import type { PortalLink, PortalLinkInput } from "../../contract/portal.js";
import { fieldProblem, say } from "../../contract/problem.js";
import { sha256Hex } from "../../lib/bytes.js";
import { HOUR, iso, MINUTE } from "../../lib/time.js";
import { findTenants } from "../../platform/d1/tenants.js";
import { limitTenantRate, type Runtime, type TenantContext } from "../../platform/runtime.js";
import { newToken } from "../../platform/security/tokens.js";
import type { SignInRow } from "../../platform/tables/index.js";
import { auditedDirectory, changesBetween } from "../audit/audit.js";
import { ADMIN, actorOf, authenticate, type Caller, callerOfKey, hasScope } from "./access.js";
import * as store from "./sign-ins.sql.js";

const LINK_LASTS = 10 * MINUTE;
export const SESSION_LASTS = HOUR;

function dashboardScopes(caller: Caller): KeyScope[] {
  return (["webhooks:read", "webhooks:write"] as const).filter((scope) => hasScope(caller, scope));
}

/** The admin's issuer changes with ADMIN_TOKEN, which ends the sign-ins made with the old token. */
async function adminIssuer({ env }: Runtime): Promise<string> {
  return `admin_${await sha256Hex(`${env.SECRETS_KEY} ${env.ADMIN_TOKEN}`)}`;
}

/** Stores a sign-in and returns its token. */
async function issue(
  rt: Runtime,
  caller: Caller,
  row: Omit<SignInRow, "hash" | "issuer">,
): Promise<string> {
  const token = newToken("");
  const issuer = caller.keyId ?? (await adminIssuer(rt));
  await store.insertSignIn(rt.directory, { ...row, issuer, hash: await sha256Hex(token) });
  return token;
}

export async function createPortalLink(
  ctx: TenantContext,
  caller: Caller,
  origin: string,
  input: PortalLinkInput,
): Promise<PortalLink> {
  const allowed = dashboardScopes(caller);
  const scopes = input.scopes ?? allowed;
  if (!scopes.every((scope) => allowed.includes(scope))) {
    throw fieldProblem("forbidden", "scopes", say.mayGrantOnly(allowed));
  }
  await limitTenantRate(ctx, "sign-ins");
  const { tenantId, environment } = ctx;
  const expiresAt = Date.now() + LINK_LASTS;
  const actor = { kind: "portal", key_id: caller.keyId, name: input.actor ?? null } as const;
  const changes = changesBetween({}, { scopes, actor: actor.name });
  const directory = auditedDirectory(ctx, "portal_link.created", tenantId, changes);
  const token = await issue({ ...ctx, directory }, caller, {
    kind: "link",
    actor,
    tenantId,
    environment,
    scopes,
    expiresAt,
    locale: input.locale ?? null,
    returnUrl: input.return_url ?? null,
  });
  return { url: `${origin}/dashboard/link/${token}`, expires_at: iso(expiresAt) };
}

/** A session is a sign-in to the dashboard. */
export interface Session extends Pick<SignInRow, "locale" | "returnUrl"> {
  caller: Caller;
  /** The audit log attributes the session's changes to this actor. */
  actor: Actor;
}

/** Returns the new session, or null if the link is unknown, used or expired. */
export async function signInWithLink(
  { directory }: Runtime,
  link: string,
): Promise<({ token: string } & Pick<SignInRow, "locale" | "returnUrl">) | null> {
  const token = newToken("");
  const session = { hash: await sha256Hex(token), expiresAt: Date.now() + SESSION_LASTS };
  const redeemed = await store.redeemLink(directory, await sha256Hex(link), session);
  return redeemed ? { token, locale: redeemed.locale, returnUrl: redeemed.returnUrl } : null;
}

/** Returns the new session's token. `name` is what the user typed to say who they are. */
export async function signInWithKey(
  rt: Runtime,
  key: string,
  name: string | null,
): Promise<string> {
  const caller = await authenticate(rt, key);
  const scopes = dashboardScopes(caller);
  if (scopes.length === 0 || (caller !== ADMIN && !caller.tenant)) {
    throw fieldProblem("forbidden", "key", say.keyCannotSignIn);
  }
  return issue(rt, caller, {
    kind: "session",
    actor: actorOf(caller, name),
    tenantId: caller.tenant?.id ?? null,
    environment: caller.environment,
    scopes,
    expiresAt: Date.now() + SESSION_LASTS,
    locale: null,
    returnUrl: null,
  });
}

/** Returns null once the session has expired, its key is revoked or its tenant is deleted. */
export async function resumeSession(rt: Runtime, token: string): Promise<Session | null> {
  const session = await store.findSession(rt.directory, await sha256Hex(token));
  if (!session) return null;
  const { issuer, tenantId, environment, scopes, locale, returnUrl } = session;
  const issuedBy =
    issuer === (await adminIssuer(rt)) ? ADMIN : await callerOfKey(rt, { id: issuer as KeyId });
  if (!issuedBy) return null;
  if (tenantId === null) {
    const actor = session.actor ?? actorOf(ADMIN);
    return issuedBy === ADMIN ? { caller: ADMIN, actor, locale, returnUrl } : null;
  }
  const tenant = issuedBy.tenant ?? (await findTenants(rt.directory, [tenantId]))[0];
  if (tenant?.status !== "active") return null;
  const actor = session.actor ?? { kind: "portal", key_id: issuedBy.keyId, name: null };
  const caller = { keyId: issuedBy.keyId, tenant, environment, scopes };
  return { caller, actor, locale, returnUrl };
}

export async function signOut({ directory }: Runtime, token: string): Promise<void> {
  await store.deleteSignIn(directory, await sha256Hex(token));
}
