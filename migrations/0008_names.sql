CREATE TABLE `endpoint_id_claims` (
	`id` text PRIMARY KEY NOT NULL,
	`tenant_seq` integer NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `endpoint_id_claims_by_expiry` ON `endpoint_id_claims` (`expires_at`);--> statement-breakpoint
CREATE TABLE `deleted_endpoint_ids` (
	`id` text PRIMARY KEY NOT NULL,
	`tenant_id` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `deleted_endpoint_ids_by_tenant` ON `deleted_endpoint_ids` (`tenant_id`,`id`);--> statement-breakpoint
CREATE TABLE `poller_pages` (
	`tenant_id` text NOT NULL,
	`environment` text NOT NULL,
	`reader` text NOT NULL,
	`event_ids` text NOT NULL,
	`ends_at` integer NOT NULL,
	PRIMARY KEY(`tenant_id`, `environment`, `reader`)
);
--> statement-breakpoint
ALTER TABLE `saved_answers` ADD `about_tenant` text;