CREATE TABLE `audit` (
	`id` text PRIMARY KEY NOT NULL,
	`created_at` integer NOT NULL,
	`action` text NOT NULL,
	`target_id` text NOT NULL,
	`tenant_id` text,
	`environment` text,
	`actor` text NOT NULL,
	`changes` text NOT NULL,
	`request_id` text
);
--> statement-breakpoint
CREATE INDEX `audit_by_tenant` ON `audit` (`tenant_id`,`id`);--> statement-breakpoint
CREATE INDEX `audit_by_target` ON `audit` (`target_id`,`id`);--> statement-breakpoint
CREATE INDEX `audit_by_action` ON `audit` (`action`,`id`);--> statement-breakpoint
CREATE TABLE `directory_audit` (
	`id` text PRIMARY KEY NOT NULL,
	`created_at` integer NOT NULL,
	`action` text NOT NULL,
	`target_id` text NOT NULL,
	`tenant_id` text,
	`environment` text,
	`actor` text NOT NULL,
	`changes` text NOT NULL,
	`request_id` text
);
--> statement-breakpoint
CREATE INDEX `directory_audit_by_tenant` ON `directory_audit` (`tenant_id`,`id`);--> statement-breakpoint
CREATE INDEX `directory_audit_by_target` ON `directory_audit` (`target_id`,`id`);--> statement-breakpoint
CREATE INDEX `directory_audit_by_action` ON `directory_audit` (`action`,`id`);--> statement-breakpoint
CREATE TABLE `job_tallies` (
	`tenant_id` text NOT NULL,
	`job_id` text NOT NULL,
	`done` integer NOT NULL,
	PRIMARY KEY(`tenant_id`, `job_id`)
);
--> statement-breakpoint
CREATE INDEX `job_tallies_by_job` ON `job_tallies` (`job_id`);--> statement-breakpoint
CREATE TABLE `poller_places` (
	`tenant_id` text NOT NULL,
	`environment` text NOT NULL,
	`key_id` text NOT NULL,
	`event_id` text NOT NULL,
	`pruned_id` text NOT NULL,
	`pruned_time` integer NOT NULL,
	PRIMARY KEY(`tenant_id`, `environment`, `key_id`)
);
--> statement-breakpoint
ALTER TABLE `bulk_changes` ADD `job_id` text;--> statement-breakpoint
ALTER TABLE `deliveries` ADD `is_withdrawn` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `endpoints` ADD `last_error` text;--> statement-breakpoint
ALTER TABLE `endpoints` ADD `fault` text;--> statement-breakpoint
ALTER TABLE `identity` ADD `figures` text;--> statement-breakpoint
ALTER TABLE `identity` ADD `lateness` text;--> statement-breakpoint
ALTER TABLE `identity` ADD `sweep_lateness` text;--> statement-breakpoint
ALTER TABLE `jobs` ADD `tenant_id` text;--> statement-breakpoint
ALTER TABLE `jobs` ADD `environment` text;--> statement-breakpoint
ALTER TABLE `sign_ins` ADD `actor` text;--> statement-breakpoint
-- Whatever asks, format 1's code included, a withdrawn event's delivery never becomes pending again.
CREATE TRIGGER `withdrawn_stays_stopped` BEFORE UPDATE OF state ON `deliveries`
WHEN old.is_withdrawn AND new.state IN ('queued', 'retry', 'test')
BEGIN SELECT raise(IGNORE); END;--> statement-breakpoint
CREATE TRIGGER `log_audit_insert` AFTER INSERT ON `audit`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'audit', json_array(new.id), octet_length(new.changes)
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;
