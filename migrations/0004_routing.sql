CREATE TABLE `saved_answers` (
	`tenant_id` text NOT NULL,
	`environment` text NOT NULL,
	`key` text NOT NULL,
	`sealed` text NOT NULL,
	`expires_at` integer NOT NULL,
	PRIMARY KEY(`tenant_id`, `environment`, `key`)
);
--> statement-breakpoint
CREATE INDEX `saved_answers_by_expiry` ON `saved_answers` (`expires_at`);--> statement-breakpoint
ALTER TABLE `endpoints` ADD `uid` text;--> statement-breakpoint
ALTER TABLE `endpoints` ADD `metadata` text DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE `endpoints` ADD `channels` text;--> statement-breakpoint
ALTER TABLE `endpoints` ADD `filter` text;--> statement-breakpoint
ALTER TABLE `endpoints` ADD `conditions` text;--> statement-breakpoint
ALTER TABLE `event_types` ADD `schema` text;--> statement-breakpoint
ALTER TABLE `event_types` ADD `enforce` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `events` ADD `channels` text;--> statement-breakpoint
ALTER TABLE `events` ADD `is_bare` integer DEFAULT false NOT NULL;