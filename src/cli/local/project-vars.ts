import { experimental_readRawConfig } from "wrangler";
import { note } from "../output.js";
import { packagePath } from "../paths.js";

/**
 * Returns the `[vars]` of the Wrangler file that `wrangler deploy` would use from this folder, if there
 * is one. `PUBLIC_URL` is left out, since links to the deployment would not open what runs here.
 */
export function projectVars(): Record<string, string> {
  const { configPath, rawConfig } = experimental_readRawConfig({});
  if (configPath && configPath !== packagePath("wrangler.toml"))
    note(`Using the variables of ${configPath}.`);
  const { PUBLIC_URL: _, ...vars } = rawConfig.vars ?? {};
  return vars as Record<string, string>;
}
