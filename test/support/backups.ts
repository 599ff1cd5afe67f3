import { admin } from "./api.js";

/** Restores through the API, as the command does. It needs a deployment without tenants. */
export async function restoreParts({ backup_id, format, key_tags, parts }) {
  await admin.post("/v1/admin/restore", { backup_id, format, key_tags, parts: parts.length });
  for (const [number, part] of parts.entries())
    await admin.post("/v1/admin/restore/parts", { backup_id, number, part });
}
