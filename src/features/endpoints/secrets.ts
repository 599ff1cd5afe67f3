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

interface NewSecret {
  /** Recado signs with this text. */
  text: string;
  publicKey?: string;
}

/** Returns the imported secret, or a new one if none is given. Throws if the profile can't sign with it. */
export async function chooseSecret(
  ctx: TenantContext,
  { secret, signing }: { secret?: string; signing?: Signing },
  defaultKind: Signing = "hmac",
): Promise<NewSecret> {
  const { scheme } = rulesOf(ctx.tenant).profile;
  // If the profile has no Ed25519, a secret that starts like an Ed25519 key is an ordinary secret.
  const isPrivateKey = scheme.takesEd25519 && secret?.startsWith("whsk_");
  const kindOfImport = secret && (isPrivateKey ? "ed25519" : "hmac");
  const kind = signing ?? kindOfImport ?? defaultKind;
  if (kind === "hmac") {
    const text = secret ?? generateSecret();
    if (!scheme.keyOf(text)) throw fieldProblem("invalid_request", "secret", scheme.secretRule);
    return { text };
  }
  if (!scheme.takesEd25519) throw fieldProblem("invalid_request", "signing", say.hmacOnly);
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

/** Returns as `secret` what the receiver verifies with. A private key is never returned. */
export function forReceiver({ text, publicKey }: NewSecret): ReceiverKey {
  return { secret: publicKey ?? text, public_key: publicKey ?? null };
}

export type ReceiverKey = SigningSecret & Pick<Endpoint, "public_key">;

/**
 * The endpoint keeps its way of signing unless told otherwise, since its receiver may know no other.
 * Secrets that earlier rotations retired keep their deadlines, unless `signsAlone` is set.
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

/** Returns an id for the rotation that is under way, or null if there is none. */
export async function currentRotation(ctx: TenantContext, id: EndpointId): Promise<string | null> {
  const row = await requireEndpoint(ctx, id);
  return liveSecrets(row.secrets).length > 1 ? rotationIdOf(row) : null;
}

/** If `only` is given, an id from `currentRotation`, this refuses to finish any other rotation. */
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
