CREATE TABLE `changes` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`tenant_id` text NOT NULL,
	`table_name` text NOT NULL,
	`key` text NOT NULL,
	`bytes` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `changes_by_tenant` ON `changes` (`tenant_id`);--> statement-breakpoint
CREATE TABLE `copies` (
	`tenant_id` text NOT NULL,
	`id` text NOT NULL,
	`expires_at` integer,
	PRIMARY KEY(`tenant_id`, `id`)
);
--> statement-breakpoint
CREATE TABLE `identity` (
	`id` integer PRIMARY KEY NOT NULL,
	`deployment_id` text NOT NULL,
	`name` text NOT NULL,
	`sweep_after` text DEFAULT '' NOT NULL,
	`storage_warned_at` integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE `jobs` (
	`id` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`status` text NOT NULL,
	`matched` integer NOT NULL,
	`done` integer DEFAULT 0 NOT NULL,
	`detail` text,
	`state` text NOT NULL,
	`step` integer DEFAULT 0 NOT NULL,
	`failures` integer DEFAULT 0 NOT NULL,
	`due_at` integer,
	`created_at` integer NOT NULL,
	`finished_at` integer
);
--> statement-breakpoint
CREATE INDEX `jobs_by_due` ON `jobs` (`due_at`,`finished_at`);--> statement-breakpoint
CREATE TABLE `notice_outbox` (
	`id` text PRIMARY KEY NOT NULL,
	`tenant_id` text,
	`notice` text NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `restores` (
	`id` integer PRIMARY KEY NOT NULL,
	`backup_id` text NOT NULL,
	`parts` integer NOT NULL,
	`next_part` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `shards` (
	`name` text PRIMARY KEY NOT NULL,
	`tenants` integer DEFAULT 0 NOT NULL,
	`size_bytes` integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE `transits` (
	`tenant_id` text PRIMARY KEY NOT NULL,
	`tenant_seq` integer NOT NULL,
	`copy_id` text NOT NULL,
	`state` text NOT NULL,
	`step` integer DEFAULT 0 NOT NULL,
	`events` integer DEFAULT 0 NOT NULL,
	`counted_seq` integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE `unsynced_tenants` (
	`tenant_id` text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
ALTER TABLE `tenants` ADD `shard` text DEFAULT 'DB' NOT NULL;--> statement-breakpoint
ALTER TABLE `tenants` ADD `epoch` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `tenants` ADD `is_paused` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `tenants` ADD `version` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
INSERT INTO `shards` (`name`, `tenants`) SELECT 'DB', count(*) FROM `tenants` WHERE `id` != '_operator';--> statement-breakpoint
-- The directory counts each shard's tenants.
CREATE TRIGGER `count_new_tenant` AFTER INSERT ON `tenants`
WHEN NOT EXISTS (SELECT 1 FROM identity WHERE name != 'DB')
BEGIN INSERT INTO shards (name, tenants) VALUES (new.shard, 1) ON CONFLICT DO UPDATE SET tenants = tenants + 1; END;--> statement-breakpoint
CREATE TRIGGER `count_moved_tenant` AFTER UPDATE OF shard ON `tenants`
WHEN NOT EXISTS (SELECT 1 FROM identity WHERE name != 'DB')
BEGIN UPDATE shards SET tenants = tenants - 1 WHERE name = old.shard;
	INSERT INTO shards (name, tenants) VALUES (new.shard, 1) ON CONFLICT DO UPDATE SET tenants = tenants + 1; END;--> statement-breakpoint
CREATE TRIGGER `count_erased_tenant` AFTER DELETE ON `tenants`
WHEN NOT EXISTS (SELECT 1 FROM identity WHERE name != 'DB')
BEGIN UPDATE shards SET tenants = tenants - 1 WHERE name = old.shard; END;--> statement-breakpoint
-- Format 1's code finds every tenant in DB. It must not store anything there for one that lives
-- elsewhere or is leaving. The first test costs nothing until a second shard is in use.
CREATE TRIGGER `events_stay_home` BEFORE INSERT ON `events`
WHEN EXISTS (SELECT 1 FROM shards WHERE name > 'DB' UNION ALL SELECT 1 FROM copies)
	AND NOT EXISTS (SELECT 1 FROM identity WHERE name != 'DB')
	AND EXISTS (SELECT 1 FROM tenants WHERE id = new.tenant_id AND (shard != 'DB' OR is_paused))
	AND NOT EXISTS (SELECT 1 FROM transits WHERE tenant_id = new.tenant_id AND state = 'arriving')
BEGIN SELECT raise(ABORT, 'refused_not_home: the tenant lives in another shard'); END;--> statement-breakpoint
CREATE TRIGGER `endpoints_stay_home` BEFORE INSERT ON `endpoints`
WHEN EXISTS (SELECT 1 FROM shards WHERE name > 'DB' UNION ALL SELECT 1 FROM copies)
	AND NOT EXISTS (SELECT 1 FROM identity WHERE name != 'DB')
	AND EXISTS (SELECT 1 FROM tenants WHERE id = new.tenant_id AND (shard != 'DB' OR is_paused))
	AND NOT EXISTS (SELECT 1 FROM transits WHERE tenant_id = new.tenant_id AND state = 'arriving')
BEGIN SELECT raise(ABORT, 'refused_not_home: the tenant lives in another shard'); END;--> statement-breakpoint
-- While a move or a backup reads a tenant, the rows that are written for it are logged.
CREATE TRIGGER `log_endpoints_insert` AFTER INSERT ON `endpoints`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'endpoints', json_array(new.id), octet_length(new.headers) + octet_length(new.event_types)
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_endpoints_update` AFTER UPDATE ON `endpoints`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'endpoints', json_array(new.id), octet_length(new.headers) + octet_length(new.event_types)
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_events_insert` AFTER INSERT ON `events`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'events', json_array(new.seq), new.size
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_events_update` AFTER UPDATE ON `events`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'events', json_array(new.seq), new.size
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_deliveries_insert` AFTER INSERT ON `deliveries`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'deliveries', json_array(new.event_seq, new.endpoint_id), octet_length(new.attempts)
	FROM copies WHERE tenant_id = (SELECT tenant_id FROM endpoints WHERE id = new.endpoint_id) LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_deliveries_update` AFTER UPDATE ON `deliveries`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'deliveries', json_array(new.event_seq, new.endpoint_id), octet_length(new.attempts)
	FROM copies WHERE tenant_id = (SELECT tenant_id FROM endpoints WHERE id = new.endpoint_id) LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_extra_keys_insert` AFTER INSERT ON `extra_keys`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'extra_keys', json_array(new.tenant_id, new.environment, new.key), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_attempt_stats_insert` AFTER INSERT ON `attempt_stats`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'attempt_stats', json_array(new.endpoint_id, new.hour, new.outcome, new.up_to_ms), 0
	FROM copies WHERE tenant_id = (SELECT tenant_id FROM endpoints WHERE id = new.endpoint_id) LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_attempt_stats_update` AFTER UPDATE ON `attempt_stats`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'attempt_stats', json_array(new.endpoint_id, new.hour, new.outcome, new.up_to_ms), 0
	FROM copies WHERE tenant_id = (SELECT tenant_id FROM endpoints WHERE id = new.endpoint_id) LIMIT 1; END;
