import { z } from "zod";
import { JsonObject } from "./common.js";

/* A backup is a series of parts. Only the Worker reads what is inside a part or a cursor. */

/** The format rises when a version writes parts that the version before could not restore. */
export const BACKUP_FORMAT = 3;

const KeyTags = z
  .array(z.string().max(64))
  .max(20)
  .describe("Fingerprints of the keys that encrypt the backup's secrets.");

export const BackupStart = z.object({
  format: z.number().int(),
  deployment_id: z.string(),
  key_tags: KeyTags,
  tenants: z.number().int().describe("How many there are now, for showing progress."),
  archived_events: z
    .number()
    .int()
    .optional()
    .describe(
      "How many are in R2, if any are. A backup lists their segments, and doesn't hold them.",
    ),
});
export type BackupStart = z.infer<typeof BackupStart>;

export const BackupRequest = z.strictObject({
  backup_id: z.uuid().describe("Chosen by the caller, and the same throughout a backup."),
  cursor: JsonObject.optional().describe("From the last answer."),
});
export type BackupRequest = z.infer<typeof BackupRequest>;

export const BackupAnswer = z.object({
  rewind: z.boolean().describe("Discard the parts since the last checkpoint, then keep these."),
  parts: z.array(JsonObject).describe("None, if the backup has to wait a moment."),
  checkpoint: z.boolean().describe("The parts so far hold only whole tenants."),
  tenants: z.number().int().describe("How many are whole so far."),
  cursor: JsonObject.optional().describe("Absent at the end."),
});
export type BackupAnswer = z.infer<typeof BackupAnswer>;

export const RestoreInput = z.strictObject({
  backup_id: z.uuid(),
  format: z.number().int(),
  key_tags: KeyTags,
  parts: z.number().int().min(1).describe("How many the backup has."),
});
export type RestoreInput = z.infer<typeof RestoreInput>;

export const RestorePart = z.strictObject({
  backup_id: z.uuid(),
  number: z.number().int().min(0).describe("From 0."),
  part: JsonObject,
});
export type RestorePart = z.infer<typeof RestorePart>;

export const RestoreProgress = z.object({
  next_part: z.number().int().describe("The restore is whole once this equals `parts`."),
});
export type RestoreProgress = z.infer<typeof RestoreProgress>;
