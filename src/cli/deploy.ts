import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { writeState } from "./files.js";
import { CliError, note, type Report, UsageError } from "./output.js";
import { generateSecrets } from "./secrets.js";

export interface DeployOptions {
  config?: string;
  env?: string;
}

const WRANGLER = join(createRequire(import.meta.url).resolve("wrangler"), "../../bin/wrangler.js");
const SecretList = z.array(z.object({ name: z.string() }));

/** Lists the Worker's secrets. It throws unless Cloudflare gives a list or says that the Worker is new. */
function existingSecrets(target: string[]): string[] {
  const args = [WRANGLER, "secret", "list", "--format", "json", ...target];
  const env = { ...process.env, WRANGLER_LOG: "log" };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8", env });
  const complaint = stripVTControlCharacters(stderr).trim();
  if (status !== 0 && complaint.includes("If this is a new Worker")) return [];
  const list = status === 0 ? /^\[(\]|$[\s\S]*^\])$/m.exec(stdout)?.[0] : undefined;
  if (list) return SecretList.parse(JSON.parse(list)).map(({ name }) => name);
  throw new CliError(
    `${complaint}\n\nThe Worker's secrets could not be listed, so nothing was deployed. If you are not logged in, run "npx wrangler login".`,
  );
}

function missingSecrets(target: string[]): [name: string, value: string][] {
  // Cloudflare's builds have asked for the secrets already. They keep all output in a log, and
  // may deploy under another name than the one that would be looked up.
  if (process.env.WORKERS_CI || process.env.WRANGLER_CI_OVERRIDE_NAME) return [];
  const existing = existingSecrets(target);
  return Object.entries(generateSecrets()).filter(([name]) => !existing.includes(name));
}

/** Given an undefined environment, Wrangler only warns, and deploys a second Worker on the same database. */
async function assertDefined(env: string, config?: string): Promise<void> {
  // Wrangler is slow to load, and most deploys name no environment.
  const { experimental_readRawConfig } = await import("wrangler");
  if (experimental_readRawConfig({ config }).rawConfig.env?.[env]) return;
  throw new UsageError(
    `Wrangler's configuration has no [env.${env}]. Add it, with a database_name of its own.`,
  );
}

export async function deploy(options: DeployOptions, report: Report): Promise<void> {
  const { config, env = process.env.CLOUDFLARE_ENV } = options;
  if (env) await assertDefined(env, config);
  const target = [...(config ? ["--config", config] : []), ...(env ? ["--env", env] : [])];
  const missing = missingSecrets(target);
  const args = [WRANGLER, "deploy", ...target];
  if (missing.length > 0) {
    const secrets = Object.fromEntries(missing);
    const dir = mkdtempSync(join(tmpdir(), "recado-"));
    process.on("exit", () => rmSync(dir, { recursive: true }));
    writeState(join(dir, "secrets.json"), secrets);
    args.push("--secrets-file", join(dir, "secrets.json"));
    // The secrets are shown first, since a deploy that fails half-way may have stored them.
    const lines = missing.map(([name, value]) => `  ${name}=${value}`).join("\n");
    report({ event: "secrets", secrets }, `Save these now. They are shown once.\n\n${lines}\n`);
  }
  const { status } = spawnSync(process.execPath, args, { stdio: ["inherit", 2, 2] });
  if (missing.length > 0) note("\nThe new secrets are at the top of this output.");
  if (status !== 0) {
    const keep = missing.length > 0 ? " Keep them, unless the next deploy shows others." : "";
    throw new CliError(`wrangler deploy failed.${keep}`);
  }
  report({ event: "deployed" }, "Deployed.");
}
