import { z } from "zod";
import { OPERATOR } from "../../contract/tenants.js";
import type { Connection } from "../connection.js";
import { CliError, UsageError } from "../output.js";
import { orNothing, Server, ServerError } from "./server.js";

const TOKEN_VARIABLES = ["SVIX_AUTH_TOKEN", "SVIX_TOKEN"];

const AnyList = z.object({ data: z.array(z.unknown()), done: z.boolean() });

/** Returns the URL up to `/api/v1`, however it was pasted. */
export function baseOf(pasted: string, flag: string): string {
  const text = pasted.trim();
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new UsageError(`${flag} must be a URL that starts with https:// or http://.`);
  const { origin, pathname, username, password } = new URL(text);
  if (username || password) throw new UsageError(`${flag} must not hold a user or a password.`);
  return origin + pathname.replace(/\/api\/v1(\/.*)?$/, "").replace(/\/+$/, "");
}

export function sourceAt(from: string): Server {
  const url = baseOf(from, "--from");
  const tokenSetting = TOKEN_VARIABLES.find((name) => process.env[name]?.trim());
  if (!tokenSetting) throw new UsageError("Set SVIX_AUTH_TOKEN to the Svix environment's token.");
  const token = process.env[tokenSetting]?.trim() ?? "";
  // The token is checked here, because fetch would quote a bad one in its error.
  if (/[^!-~]/.test(token))
    throw new UsageError(`${tokenSetting} holds characters that no token has.`);
  return new Server({ name: "Svix", url, token, urlFlag: "--from", tokenSetting });
}

export function targetAt({ url, key }: Connection): Server {
  const settings = { urlFlag: "--url", tokenSetting: "--key or RECADO_KEY" };
  return new Server({ name: "Recado", url, token: key.trim(), ...settings });
}

function ifForbidden(message: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof ServerError && error.status === 403 ? new CliError(message) : error;
  };
}

/** Finds a wrong URL or credential before anything is written. */
export async function checkAccess(source: Server, target: Server): Promise<void> {
  const wrongKey = ifForbidden(
    "--key must be a platform key with the scopes tenants:write and webhooks:write. Make one with POST /v1/keys.",
  );
  await target.get("/app?limit=1", AnyList).catch(wrongKey);
  // This call only tests for webhooks:write. A platform key that has the scope gets a 404.
  await target
    .get(`/app/${OPERATOR}/endpoint/none/secret`, z.unknown())
    .catch(orNothing(404))
    .catch(wrongKey);
  await source
    .get("/app?limit=1", AnyList)
    .catch(ifForbidden("Svix's token may not list applications. Use the environment's own token."));
}
