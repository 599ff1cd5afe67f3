import { admin } from "./api.js";

/** Reads a whole backup through the API. `between` runs after each answer. */
export async function readBackup(between = () => {}) {
  const { format, key_tags } = await admin.get("/v1/admin/backup");
  const backup = { backup_id: crypto.randomUUID(), format, key_tags, parts: [] };
  for (let cursor; ; await between()) {
    const answer = await admin.post("/v1/admin/backup", { backup_id: backup.backup_id, cursor });
    backup.parts.push(...answer.parts);
    cursor = answer.cursor;
    if (!cursor) return backup;
  }
}

/** Restores through the API, as the command does. It needs a deployment without tenants. */
export async function restoreParts({ backup_id, format, key_tags, parts }) {
  await admin.post("/v1/admin/restore", { backup_id, format, key_tags, parts: parts.length });
  for (const [number, part] of parts.entries())
    await admin.post("/v1/admin/restore/parts", { backup_id, number, part });
}
