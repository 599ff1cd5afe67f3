import { randomBytes } from "node:crypto";
import { z } from "zod";

export const Secrets = z.object({ ADMIN_TOKEN: z.string(), SECRETS_KEY: z.string() });
export type Secrets = z.infer<typeof Secrets>;

export function generateSecrets(): Secrets {
  const secret = (): string => randomBytes(32).toString("hex");
  return { ADMIN_TOKEN: secret(), SECRETS_KEY: secret() };
}
