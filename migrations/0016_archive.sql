-- Format 2's retention knows no archive. Under this name it fails, instead of deleting what is to be archived.
ALTER TABLE `retention` RENAME COLUMN "scan_seq" TO "cursor_seq";--> statement-breakpoint
CREATE TABLE `archive_totals` (
	`environment` text PRIMARY KEY NOT NULL,
	`segments` integer NOT NULL,
	`events` integer NOT NULL,
	`bytes` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `segments` (
	`tenant_id` text NOT NULL,
	`environment` text NOT NULL,
	`id` text NOT NULL,
	`state` text NOT NULL,
	`first_time` integer NOT NULL,
	`last_time` integer NOT NULL,
	`delete_at` integer,
	`lines` integer NOT NULL,
	`events` integer DEFAULT 0 NOT NULL,
	`bytes` integer DEFAULT 0 NOT NULL,
	`types` text DEFAULT '{}' NOT NULL,
	`hashes` blob,
	`withdrawn_lines` text DEFAULT '[]' NOT NULL,
	PRIMARY KEY(`tenant_id`, `environment`, `id`)
);
--> statement-breakpoint
CREATE INDEX `segments_to_delete` ON `segments` (`delete_at`) WHERE delete_at IS NOT NULL;--> statement-breakpoint
CREATE INDEX `segments_not_whole` ON `segments` (`tenant_id`,`environment`) WHERE state IN ('pending', 'dropped');--> statement-breakpoint
ALTER TABLE `retention` ADD `archive_failed_at` integer;--> statement-breakpoint
ALTER TABLE `retention` ADD `archive_failure` text;--> statement-breakpoint
CREATE INDEX `retention_failing` ON `retention` (`archive_failed_at`) WHERE archive_failed_at IS NOT NULL;--> statement-breakpoint
CREATE TRIGGER `log_segments_insert` AFTER INSERT ON `segments`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'segments', json_array(new.tenant_id, new.environment, new.id), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_segments_update` AFTER UPDATE ON `segments`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'segments', json_array(new.tenant_id, new.environment, new.id), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `total_segments_insert` AFTER INSERT ON `segments`
BEGIN INSERT INTO archive_totals (environment, segments, events, bytes)
	SELECT new.environment, 1, new.events, new.bytes WHERE new.state = 'whole'
	ON CONFLICT (environment) DO UPDATE
	SET segments = segments + 1, events = events + excluded.events, bytes = bytes + excluded.bytes; END;--> statement-breakpoint
CREATE TRIGGER `total_segments_update` AFTER UPDATE ON `segments`
BEGIN UPDATE archive_totals SET segments = segments - 1, events = events - old.events, bytes = bytes - old.bytes
	WHERE environment = old.environment AND old.state = 'whole';
INSERT INTO archive_totals (environment, segments, events, bytes)
	SELECT new.environment, 1, new.events, new.bytes WHERE new.state = 'whole'
	ON CONFLICT (environment) DO UPDATE
	SET segments = segments + 1, events = events + excluded.events, bytes = bytes + excluded.bytes; END;--> statement-breakpoint
CREATE TRIGGER `total_segments_delete` AFTER DELETE ON `segments`
BEGIN UPDATE archive_totals SET segments = segments - 1, events = events - old.events, bytes = bytes - old.bytes
	WHERE environment = old.environment AND old.state = 'whole'; END;--> statement-breakpoint
-- Format 2's erasure would forget a tenant and leave its objects in R2, for a new tenant with that id to read.
-- It deletes these rows near its end. The present code has deleted the segments by then, except in a copy that is arriving.
CREATE TRIGGER `segments_go_first` BEFORE DELETE ON `retention`
WHEN EXISTS (SELECT 1 FROM segments WHERE tenant_id = old.tenant_id)
	AND NOT EXISTS (SELECT 1 FROM transits WHERE tenant_id = old.tenant_id AND state = 'arriving')
BEGIN SELECT RAISE(ABORT, 'the tenant still has segments'); END;--> statement-breakpoint
-- Format 2's jobs would end a withdrawal or a move without the segments. Under this name they take no step.
ALTER TABLE `jobs` RENAME COLUMN "step" TO "step_number";--> statement-breakpoint
-- Format 2 would end a tenant's backup without the segments. Under this name it can't read the last page.
ALTER TABLE `changes` RENAME COLUMN "bytes" TO "row_bytes";
