#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { PROFILE_NAMES } from "../contract/tenants.js";
import { note, reporter } from "./output.js";
import { packagePath } from "./paths.js";

const [FAILED, BAD_USAGE] = [1, 2];

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a number from 0 to 65535.");
}

const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
const program = new Command("recado")
  .description("Signed, retried outbound webhooks on Cloudflare Workers.")
  .version(version)
  .option("--json", "print each result as a line of JSON")
  .configureHelp({ showGlobalOptions: true })
  .addHelpText("after", `\nExit codes: 0 done, ${FAILED} failed, ${BAD_USAGE} bad usage.`)
  .exitOverride();

const report: ReturnType<typeof reporter> = (fact, text) =>
  reporter(program.opts().json)(fact, text);
const profile = (description: string): Option =>
  new Option("--profile <name>", description).choices(PROFILE_NAMES);

// Commands load on demand, since those that run workerd take a second to import.
program
  .command("dev")
  .description("run Recado on this machine, with a sandbox tenant and a receiver")
  .option("--port <number>", "the port to try first", port, 8787)
  .option("--dir <path>", "where data and generated secrets are kept", ".recado")
  .addOption(profile("the sandbox's wire format"))
  .option("--verbose", "print the Worker's whole log")
  .action(async (options) => (await import("./dev.js")).dev(options, report));

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : BAD_USAGE);
  const { message, code } = error as Error & { code?: string };
  if (program.opts().json) report({ error: { code: code ?? "failed", message } }, message);
  else note(`recado: ${message}`);
  process.exit(FAILED);
}
