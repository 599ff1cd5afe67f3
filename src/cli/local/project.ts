import { experimental_readRawConfig } from "wrangler";
import { note } from "../output.js";
import { packagePath } from "../paths.js";
import type { LocalOptions } from "./worker.js";

/**
 * Reads the variables and egresses of the Wrangler file that `wrangler deploy` would use from this folder,
 * if there is one. `PUBLIC_URL` is left out, since links to the deployment would not open what runs here.
 */
export function projectSettings(): Pick<LocalOptions, "vars" | "egresses"> {
  const { configPath, rawConfig } = experimental_readRawConfig({});
  if (configPath && configPath !== packagePath("wrangler.toml"))
    note(`Using the variables of ${configPath}.`);
  const { PUBLIC_URL: _, ...vars } = rawConfig.vars ?? {};
  const egresses = [...(rawConfig.mtls_certificates ?? []), ...(rawConfig.services ?? [])]
    .map(({ binding }) => binding)
    .filter((binding) => binding.startsWith("EGRESS_"));
  for (const binding of egresses)
    note(`${binding} sends straight from this machine, with no certificate and no relay.`);
  return { vars: vars as Record<string, string>, egresses };
}
