-- A body may now be compressed. Under this name, format 2's code fails instead of sending one as text.
ALTER TABLE `events` RENAME COLUMN "body" TO "stored_body";--> statement-breakpoint
-- Format 2's backups read changed rows by `*`, which the name does not stop. They start their tenant again.
DELETE FROM `copies` WHERE `expires_at` IS NOT NULL;
