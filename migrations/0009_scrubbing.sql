CREATE TABLE `scrubs` (
	`id` integer PRIMARY KEY NOT NULL,
	`due_at` integer NOT NULL,
	`table_name` text DEFAULT 'events' NOT NULL,
	`after_rowid` integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE INDEX `saved_answers_about` ON `saved_answers` (`about_tenant`) WHERE about_tenant IS NOT NULL;--> statement-breakpoint
-- It waits until format 2's code has stopped running, which would not know a hashed key.
INSERT INTO `scrubs` (`id`, `due_at`) SELECT 1, (unixepoch() + 15 * 60) * 1000
WHERE EXISTS (SELECT 1 FROM `events`) OR EXISTS (SELECT 1 FROM `audit`);
