import type { Endpoint, RotateInput, Signing, SigningSecret } from "../../contract/endpoints.js";
import type { EndpointId } from "../../contract/ids.js";
import { MAX_LIVE_SECRETS } from "../../contract/limits.js";
import { fieldProblem, Problem, say } from "../../contract/problem.js";
import { sha256Hex } from "../../lib/bytes.js";
import { SECOND } from "../../lib/time.js";
import type { TenantContext } from "../../platform/runtime.js";
import { seal, unseal } from "../../platform/security/vault.js";
import { generatePrivateKey, publicKeyOf } from "../../profiles/ed25519.js";
import { rulesOf } from "../../profiles/index.js";
import { generateSecret, liveSecrets } from "../../profiles/signing.js";
import { applyEdit, requireEndpoint, toEndpoint } from "./editing.js";
import type { EndpointRow, StoredSecret } from "./endpoints.table.js";

export interface NewSecret {
  /** What Recado signs with. */
  text: string;
  publicKey?: string;
}

/** The imported secret, if the tenant's signer can use it, or else a new one. */
export async function chooseSecret(
  ctx: TenantContext,
  { secret, signing }: { secret?: string; signing?: Signing },
  usual: Signing = "hmac",
): Promise<NewSecret> {
  const { scheme } = rulesOf(ctx.tenant).profile;
  // Where a profile has no Ed25519, a secret that starts like its keys is an ordinary one.
  const isPrivateKey = scheme.takesEd25519 && secret?.startsWith("whsk_");
  const kindOfImport = secret && (isPrivateKey ? "ed25519" : "hmac");
  const kind = signing ?? kindOfImport ?? usual;
  if (kind === "hmac") {
    const text = secret ?? generateSecret();
    if (!scheme.keyOf(text)) throw fieldProblem("invalid_request", "secret", scheme.secretRule);
    return { text };
  }
  if (!scheme.takesEd25519) {
    throw fieldProblem("invalid_request", "signing", say.hmacOnly);
  }
  const text = secret ?? generatePrivateKey();
  const publicKey = await publicKeyOf(text);
  if (publicKey) return { text, publicKey };
  throw fieldProblem("invalid_request", "secret", say.badEd25519Key);
}

export async function toStored(
  ctx: TenantContext,
  id: EndpointId,
  { text, publicKey }: NewSecret,
): Promise<StoredSecret> {
  return { sealed: await seal(ctx.env, id, text), expiresAt: null, publicKey };
}

/** What a receiver verifies with, as `secret`. A private key never leaves. */
export function forReceiver({ text, publicKey }: NewSecret): ReceiverKey {
  return { secret: publicKey ?? text, public_key: publicKey ?? null };
}

export type ReceiverKey = SigningSecret & Pick<Endpoint, "public_key">;

/**
 * The endpoint signs as it did unless told otherwise, since its receiver may know no other way.
 * Secrets that earlier rotations retired keep their own deadlines, unless `signsAlone` is set.
 */
export async function rotateSecret(
  ctx: TenantContext,
  id: EndpointId,
  input: RotateInput,
  { signsAlone = false } = {},
): Promise<ReceiverKey> {
  const secret = await chooseSecret(ctx, input, toEndpoint(await requireEndpoint(ctx, id)).signing);
  await applyEdit(ctx, id, "endpoint.secret_rotated", async (current) => {
    const retiresAt = Date.now() + input.overlap_seconds * SECOND;
    const retired: StoredSecret[] = [];
    for (const old of signsAlone ? [] : liveSecrets(current.secrets)) {
      const text = await unseal(ctx.env, id, old.sealed).catch((error) => {
        // With no overlap, a secret whose encryption key is lost can be replaced.
        if (input.overlap_seconds > 0) throw error;
      });
      if (text === secret.text && old.expiresAt === null) return {};
      const expiresAt = old.expiresAt ?? retiresAt;
      if (text && text !== secret.text && expiresAt > Date.now())
        retired.push({ ...old, expiresAt });
    }
    if (retired.length >= MAX_LIVE_SECRETS) {
      throw new Problem("limit_reached", say.tooManySecrets(MAX_LIVE_SECRETS));
    }
    return { secrets: [await toStored(ctx, id, secret), ...retired] };
  });
  return forReceiver(secret);
}

async function rotationIdOf({ secrets }: EndpointRow): Promise<string> {
  return (await sha256Hex(secrets[0]?.sealed ?? "")).slice(0, 16);
}

/** Names the rotation that is under way, if one is. */
export async function currentRotation(ctx: TenantContext, id: EndpointId): Promise<string | null> {
  const row = await requireEndpoint(ctx, id);
  return liveSecrets(row.secrets).length > 1 ? rotationIdOf(row) : null;
}

/** With `only`, from `currentRotation`, it refuses to finish any other. */
export async function finishRotation(
  ctx: TenantContext,
  id: EndpointId,
  only?: string,
): Promise<Endpoint> {
  const edited = await applyEdit(ctx, id, "endpoint.rotation_finished", async (current) => {
    if (only !== undefined && only !== (await rotationIdOf(current))) {
      throw new Problem("conflict", say.rotatedAgain);
    }
    return { secrets: current.secrets.slice(0, 1) };
  });
  return toEndpoint(edited);
}
