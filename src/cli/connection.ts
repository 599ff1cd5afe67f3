import { type Command, Option } from "commander";
import { type ClientOptions, Recado } from "../client/index.js";
import { Environment } from "../contract/common.js";
import { UsageError } from "./output.js";

/** Adds the options that say which Recado to call, and as whom. */
export function withConnection(command: Command): Command {
  const options = [
    new Option("--url <url>", "where Recado is").env("RECADO_URL").default("http://127.0.0.1:8787"),
    new Option("--key <key>", "an API key").env("RECADO_KEY").makeOptionMandatory(),
    new Option("--tenant <id>", "with a platform key or the admin token").env("RECADO_TENANT"),
    new Option("--environment <name>", "with the admin token")
      .env("RECADO_ENVIRONMENT")
      .choices(Environment.options),
  ];
  for (const option of options) command.addOption(option);
  return command;
}

export function connect({ url, key, tenant, environment }: ClientOptions): Recado {
  try {
    return new Recado({ url, key, tenant: tenant?.trim() || undefined, environment });
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}
