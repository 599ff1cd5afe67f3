CREATE TABLE `past_urls` (
	`endpoint_id` text NOT NULL,
	`version` integer NOT NULL,
	`url` text NOT NULL,
	`replaced_at` integer NOT NULL,
	PRIMARY KEY(`endpoint_id`, `version`)
);
--> statement-breakpoint
ALTER TABLE `event_types` ADD `is_test_only` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `endpoints` ADD `url_version` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `copies` ADD `page_end` integer;--> statement-breakpoint
-- These tables are now copied in pages, so their changes are logged like the others'.
CREATE TRIGGER `log_owed_mail_insert` AFTER INSERT ON `owed_mail`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'owed_mail', json_array(new.id), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_owed_mail_update` AFTER UPDATE ON `owed_mail`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'owed_mail', json_array(new.id), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_owed_mail_delete` AFTER DELETE ON `owed_mail`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'owed_mail', json_array(old.id), 0
	FROM copies WHERE tenant_id = old.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_notice_outbox_insert` AFTER INSERT ON `notice_outbox`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'notice_outbox', json_array(new.id), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_job_tallies_insert` AFTER INSERT ON `job_tallies`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'job_tallies', json_array(new.tenant_id, new.job_id), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_job_tallies_update` AFTER UPDATE ON `job_tallies`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'job_tallies', json_array(new.tenant_id, new.job_id), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_poller_places_insert` AFTER INSERT ON `poller_places`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'poller_places', json_array(new.tenant_id, new.environment, new.key_id), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_poller_pages_insert` AFTER INSERT ON `poller_pages`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'poller_pages', json_array(new.tenant_id, new.environment, new.reader), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_poller_pages_update` AFTER UPDATE ON `poller_pages`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'poller_pages', json_array(new.tenant_id, new.environment, new.reader), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_saved_answers_insert` AFTER INSERT ON `saved_answers`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'saved_answers', json_array(new.tenant_id, new.environment, new.key), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_saved_answers_update` AFTER UPDATE ON `saved_answers`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'saved_answers', json_array(new.tenant_id, new.environment, new.key), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_past_urls_insert` AFTER INSERT ON `past_urls`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'past_urls', json_array(new.endpoint_id, new.version), 0
	FROM copies WHERE tenant_id = (SELECT tenant_id FROM endpoints WHERE id = new.endpoint_id) LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_extra_keys_delete` AFTER DELETE ON `extra_keys`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'extra_keys', json_array(old.tenant_id, old.environment, old.key), 0
	FROM copies WHERE tenant_id = old.tenant_id LIMIT 1; END;--> statement-breakpoint
CREATE TRIGGER `log_deleted_endpoint_ids_insert` AFTER INSERT ON `deleted_endpoint_ids`
WHEN EXISTS (SELECT 1 FROM copies)
BEGIN INSERT INTO changes (tenant_id, table_name, key, bytes)
	SELECT tenant_id, 'deleted_endpoint_ids', json_array(new.id), 0
	FROM copies WHERE tenant_id = new.tenant_id LIMIT 1; END;
