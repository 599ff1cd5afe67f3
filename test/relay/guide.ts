import { readFileSync } from "node:fs";

/** These are the lines that the guide adds to Recado's wrangler.toml. */
export const GUIDE_BINDINGS = [
  ...readFileSync("docs/guides/egress.md", "utf8").matchAll(/```toml\n(.*?)```/gs),
]
  .map(([, lines]) => lines)
  .join("\n");
