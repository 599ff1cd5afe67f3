import { fileURLToPath } from "node:url";

/** Resolves a path inside this package, whether it is a checkout or is installed. */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}
