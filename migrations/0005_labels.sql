ALTER TABLE `event_types` ADD `schema_version` text;--> statement-breakpoint
ALTER TABLE `event_types` ADD `archived` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `event_types` ADD `deprecated` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `event_types` ADD `created_at` integer;--> statement-breakpoint
ALTER TABLE `event_types` ADD `updated_at` integer;--> statement-breakpoint
ALTER TABLE `tenants` ADD `environment` text;--> statement-breakpoint
ALTER TABLE `tenants` ADD `uid` text;--> statement-breakpoint
ALTER TABLE `tenants` ADD `metadata` text;--> statement-breakpoint
ALTER TABLE `tenants` ADD `updated_at` integer;--> statement-breakpoint
CREATE INDEX `tenants_confined` ON `tenants` (`environment`,`id`) WHERE environment IS NOT NULL;--> statement-breakpoint
CREATE UNIQUE INDEX `tenants_by_uid` ON `tenants` (`environment`,`uid`) WHERE uid IS NOT NULL;--> statement-breakpoint
ALTER TABLE `endpoints` ADD `updated_at` integer;