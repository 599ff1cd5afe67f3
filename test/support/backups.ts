import { expect } from "vitest";
import { admin } from "./api.js";
import { cron } from "./clock.js";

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

/** Leaves a deployment without tenants. */
export async function eraseAll() {
  for (const { id } of (await admin.get("/v1/tenants")).data)
    await admin.delete(`/v1/tenants/${id}`);
  // An erasure that waits for its objects to be deleted ends in the second round.
  for (let round = 0; round < 2; round++) await cron();
  expect((await admin.get("/v1/tenants")).data).toEqual([]);
}
