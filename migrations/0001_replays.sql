CREATE TABLE `extra_keys` (
	`tenant_id` text NOT NULL,
	`environment` text NOT NULL,
	`key` text NOT NULL,
	`event_id` text NOT NULL,
	PRIMARY KEY(`tenant_id`, `environment`, `key`)
);
--> statement-breakpoint
CREATE INDEX `extra_keys_by_event` ON `extra_keys` (`tenant_id`,`environment`,`event_id`);--> statement-breakpoint
ALTER TABLE `events` ADD `named_by` text;--> statement-breakpoint
CREATE TRIGGER `events_key_is_free` BEFORE INSERT ON `events`
WHEN new.idempotency_key IS NOT NULL AND EXISTS (SELECT 1 FROM extra_keys
	WHERE tenant_id = new.tenant_id AND environment = new.environment AND key = new.idempotency_key)
BEGIN SELECT raise(ABORT, 'UNIQUE constraint failed: extra_keys.key'); END;--> statement-breakpoint
CREATE TRIGGER `extra_key_is_free` BEFORE INSERT ON `extra_keys`
WHEN EXISTS (SELECT 1 FROM events
	WHERE tenant_id = new.tenant_id AND environment = new.environment AND idempotency_key = new.key)
BEGIN SELECT raise(ABORT, 'UNIQUE constraint failed: events.idempotency_key'); END;--> statement-breakpoint
CREATE TRIGGER `extra_keys_go_with_event` AFTER DELETE ON `events`
BEGIN DELETE FROM extra_keys
	WHERE tenant_id = old.tenant_id AND environment = old.environment AND event_id = old.id; END;
