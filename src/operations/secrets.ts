import type { Endpoint, RotateInput, SigningSecret } from "../contract/endpoints.js";
import type { EndpointId } from "../contract/ids.js";
import { MAX_LIVE_SECRETS } from "../contract/limits.js";
import { fieldProblem, Problem } from "../contract/problem.js";
import { SECOND } from "../lib/time.js";
import { rulesOf } from "../profiles/index.js";
import { generateSecret, liveSecrets } from "../profiles/signing.js";
import { seal, unseal } from "../security/vault.js";
import type { StoredSecret } from "../store/schema.js";
import type { TenantContext } from "./context.js";
import { applyEdit, toEndpoint } from "./endpoint-rows.js";

/** The imported secret, if the tenant's signer can use it, or else a new one. */
export function chooseSecret(ctx: TenantContext, imported: string | undefined): string {
  if (imported === undefined) return generateSecret();
  const { scheme } = rulesOf(ctx.tenant).profile;
  if (!scheme.keyOf(imported)) throw fieldProblem("invalid_request", "secret", scheme.secretRule);
  return imported;
}

export async function rotateSecret(
  ctx: TenantContext,
  id: EndpointId,
  input: RotateInput,
): Promise<SigningSecret> {
  const secret = chooseSecret(ctx, input.secret);
  await applyEdit(ctx, id, "endpoint.secret_rotated", async (current) => {
    const retiresAt = Date.now() + input.overlap_seconds * SECOND;
    const retired: StoredSecret[] = [];
    for (const { sealed, expiresAt } of liveSecrets(current.secrets)) {
      const text = await unseal(ctx.env, id, sealed).catch((error) => {
        // With no overlap, a secret whose encryption key is lost can be replaced.
        if (input.overlap_seconds > 0) throw error;
      });
      if (text === secret && expiresAt === null) return {};
      const until = expiresAt ?? retiresAt;
      if (text && text !== secret && until > Date.now()) retired.push({ sealed, expiresAt: until });
    }
    if (retired.length >= MAX_LIVE_SECRETS) {
      const detail = `${MAX_LIVE_SECRETS} secrets are live already. Call finish-rotation first.`;
      throw new Problem("limit_reached", detail);
    }
    return { secrets: [{ sealed: await seal(ctx.env, id, secret), expiresAt: null }, ...retired] };
  });
  return { secret };
}

export async function finishRotation(ctx: TenantContext, id: EndpointId): Promise<Endpoint> {
  return toEndpoint(
    await applyEdit(ctx, id, "endpoint.rotation_finished", async ({ secrets }) => ({
      secrets: secrets.slice(0, 1),
    })),
  );
}
