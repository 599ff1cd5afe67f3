import { type Command, Option } from "commander";
import { Recado } from "../client/index.js";
import { Environment } from "../contract/common.js";
import { UsageError } from "./output.js";

export function withKey(command: Command, description: string): Command {
  return command
    .addOption(
      new Option("--url <url>", "where Recado is")
        .env("RECADO_URL")
        .default("http://127.0.0.1:8787"),
    )
    .addOption(new Option("--key <key>", description).env("RECADO_KEY").makeOptionMandatory());
}

/** Adds the options that say which Recado to call, and as whom. */
export function withConnection(command: Command): Command {
  return withKey(command, "an API key")
    .addOption(
      new Option("--tenant <id>", "with a platform key or the admin token").env("RECADO_TENANT"),
    )
    .addOption(
      new Option("--environment <name>", "with the admin token: test or live").env(
        "RECADO_ENVIRONMENT",
      ),
    );
}

/** Adds the options of a command that acts on the whole deployment. */
export function withAdmin(command: Command): Command {
  return withKey(command, "the admin token");
}

export interface Connection {
  url: string;
  key: string;
  tenant?: string;
  environment?: string;
}

/** A variable that is set but empty counts as unset. */
const given = (value?: string): string | undefined => value?.trim() || undefined;

export function connect({ url, key, tenant, environment }: Connection): Recado {
  const named = Environment.optional().safeParse(given(environment));
  if (!named.success) throw new UsageError("--environment is test or live.");
  try {
    return new Recado({ url, key, tenant: given(tenant), environment: named.data });
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

/** Rewords the API's message to name the flags that set the headers which it mentions. */
export function inFlags(message: string): string {
  return message.replace(
    /\bRecado-(Tenant|Environment)\b/g,
    (header, name) => `--${name.toLowerCase()} (the ${header} header)`,
  );
}
