import { mapSealed } from "../features/endpoints/sealed.js";
import { type Recipe, recipeOf } from "../features/rendering/recipe.js";
import { Fault } from "../lib/fault.js";
import type { Env } from "../platform/env.js";
import {
  type AddressRules,
  addressRules,
  type ResolverHooks,
} from "../platform/security/address.js";
import { unseal } from "../platform/security/vault.js";
import { importPrivateKey } from "../profiles/ed25519.js";
import { importSecret, liveSecrets, type SigningKey } from "../profiles/signing.js";
import { type AwsSigner, awsSigner } from "./auth/aws-signature.js";
import { Tokens } from "./auth/tokens.js";
import type { LoopState } from "./loop-state.js";
import type { EndpointSnapshot } from "./snapshot.sql.js";

/** Holds what an endpoint's requests have in common, decrypted. */
export interface RequestSettings {
  recipe: Recipe;
  keys: { key: SigningKey; expiresAt: number | null }[];
  addressRules: AddressRules;
  /** An endpoint with `auth` has one of these two. */
  tokens?: Tokens;
  signForAws?: AwsSigner;
}

async function importKeys(
  env: Env,
  { id, secrets }: EndpointSnapshot,
  { profile }: Recipe,
): Promise<RequestSettings["keys"]> {
  const keys = liveSecrets(secrets).map(async ({ sealed, expiresAt, publicKey }) => {
    const secret = await unseal(env, id, sealed);
    const key = publicKey ? importPrivateKey(secret) : importSecret(profile.scheme, secret);
    return { key: await key, expiresAt };
  });
  try {
    return await Promise.all(keys);
  } catch (cause) {
    throw new Fault("secret", cause);
  }
}

/** Throws a `Fault` if a value can't be decrypted. */
export async function decryptSettings(
  env: Env,
  endpoint: EndpointSnapshot,
  state: LoopState,
  hooks: ResolverHooks,
): Promise<RequestSettings> {
  const recipe = await recipeOf(env, endpoint);
  const { profile, policy, destination } = recipe;
  const rules = addressRules(env, profile, hooks);
  const settings = { recipe, keys: await importKeys(env, endpoint, recipe), addressRules: rules };
  const { auth } = await mapSealed({ auth: endpoint.auth }, (sealed) =>
    unseal(env, endpoint.id, sealed),
  );
  if (auth?.type === "oauth2") {
    const forTokens = { client: auth, policy, addressRules: rules };
    return { ...settings, tokens: new Tokens(env, state, endpoint, forTokens) };
  }
  state.saved.token = null;
  if (auth && destination.auth?.type === "aws")
    return { ...settings, signForAws: awsSigner(auth, destination.auth.service) };
  return settings;
}
