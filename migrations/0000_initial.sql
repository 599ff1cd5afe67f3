CREATE TABLE `attempt_stats` (
	`endpoint_id` text NOT NULL,
	`hour` integer NOT NULL,
	`outcome` text NOT NULL,
	`up_to_ms` integer NOT NULL,
	`count` integer NOT NULL,
	PRIMARY KEY(`endpoint_id`, `hour`, `outcome`, `up_to_ms`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `bulk_changes` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`endpoint_id` text NOT NULL,
	`action` text NOT NULL,
	`state` text NOT NULL,
	`done_seq` integer NOT NULL,
	`step_seq` integer NOT NULL,
	`last_seq` integer NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `bulk_changes_by_endpoint` ON `bulk_changes` (`endpoint_id`);--> statement-breakpoint
CREATE TABLE `deliveries` (
	`event_seq` integer NOT NULL,
	`endpoint_id` text NOT NULL,
	`id` text NOT NULL,
	`state` text NOT NULL,
	`next_attempt_at` integer,
	`attempt_count` integer DEFAULT 0 NOT NULL,
	`step` integer DEFAULT 0 NOT NULL,
	`revision` integer DEFAULT 0 NOT NULL,
	`last_bulk_seq` integer DEFAULT 0 NOT NULL,
	`attempts` text DEFAULT '[]' NOT NULL,
	PRIMARY KEY(`event_seq`, `endpoint_id`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE UNIQUE INDEX `deliveries_id_unique` ON `deliveries` (`id`);--> statement-breakpoint
CREATE INDEX `deliveries_by_state` ON `deliveries` (`state`,`endpoint_id`,`event_seq`);--> statement-breakpoint
CREATE INDEX `deliveries_by_due` ON `deliveries` (`endpoint_id`,`next_attempt_at`,`event_seq`) WHERE state = 'retry';--> statement-breakpoint
CREATE TABLE `endpoints` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`tenant_id` text NOT NULL,
	`environment` text NOT NULL,
	`url` text NOT NULL,
	`description` text,
	`event_types` text NOT NULL,
	`headers` text NOT NULL,
	`secrets` text NOT NULL,
	`ordering` text NOT NULL,
	`max_in_flight` integer NOT NULL,
	`rate_limit` real,
	`status` text NOT NULL,
	`disabled_reason` text,
	`disabled_at` integer,
	`streak_epoch` integer DEFAULT 0 NOT NULL,
	`failures` integer DEFAULT 0 NOT NULL,
	`failing_since` integer,
	`warned` integer DEFAULT false NOT NULL,
	`version` integer DEFAULT 1 NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `endpoints_id_unique` ON `endpoints` (`id`);--> statement-breakpoint
CREATE INDEX `endpoints_by_scope` ON `endpoints` (`tenant_id`,`environment`,`status`);--> statement-breakpoint
CREATE INDEX `endpoints_by_status` ON `endpoints` (`status`);--> statement-breakpoint
CREATE INDEX `endpoints_failing` ON `endpoints` (`status`) WHERE failing_since IS NOT NULL;--> statement-breakpoint
CREATE TABLE `event_types` (
	`name` text PRIMARY KEY NOT NULL,
	`description` text NOT NULL,
	`example` text
);
--> statement-breakpoint
CREATE TABLE `events` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`tenant_id` text NOT NULL,
	`environment` text NOT NULL,
	`id` text NOT NULL,
	`type` text NOT NULL,
	`reference` text,
	`idempotency_key` text,
	`fingerprint` text,
	`is_test` integer DEFAULT false NOT NULL,
	`created_at` text NOT NULL,
	`received_at` integer NOT NULL,
	`keep_until` integer,
	`size` integer NOT NULL,
	`body` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `events_by_id` ON `events` (`tenant_id`,`environment`,`id`);--> statement-breakpoint
CREATE INDEX `events_by_time` ON `events` (`tenant_id`,`environment`,`received_at`);--> statement-breakpoint
CREATE INDEX `events_by_type` ON `events` (`tenant_id`,`environment`,`type`);--> statement-breakpoint
CREATE UNIQUE INDEX `events_by_key` ON `events` (`tenant_id`,`environment`,`idempotency_key`) WHERE idempotency_key IS NOT NULL;--> statement-breakpoint
CREATE INDEX `events_by_reference` ON `events` (`tenant_id`,`environment`,`reference`) WHERE reference IS NOT NULL;--> statement-breakpoint
CREATE TABLE `keys` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`hash` text NOT NULL,
	`last4` text NOT NULL,
	`tenant_id` text,
	`environment` text NOT NULL,
	`scopes` text NOT NULL,
	`name` text,
	`created_at` integer NOT NULL,
	`revoked_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `keys_id_unique` ON `keys` (`id`);--> statement-breakpoint
CREATE UNIQUE INDEX `keys_hash_unique` ON `keys` (`hash`);--> statement-breakpoint
CREATE INDEX `keys_by_tenant` ON `keys` (`tenant_id`);--> statement-breakpoint
CREATE TABLE `owed_mail` (
	`id` text PRIMARY KEY NOT NULL,
	`tenant_id` text NOT NULL,
	`environment` text NOT NULL,
	`notice` text NOT NULL,
	`tries` integer DEFAULT 0 NOT NULL,
	`due_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `owed_mail_by_due` ON `owed_mail` (`due_at`);--> statement-breakpoint
CREATE TABLE `retention` (
	`tenant_id` text NOT NULL,
	`environment` text NOT NULL,
	`due_at` integer DEFAULT 0 NOT NULL,
	`scan_seq` integer DEFAULT 0 NOT NULL,
	`scan_time` integer DEFAULT 0 NOT NULL,
	`rewound_at` integer DEFAULT 0 NOT NULL,
	`pruned_seq` integer DEFAULT 0 NOT NULL,
	`pruned_time` integer DEFAULT 0 NOT NULL,
	`pruned_id` text,
	PRIMARY KEY(`tenant_id`, `environment`)
);
--> statement-breakpoint
CREATE INDEX `retention_by_due` ON `retention` (`due_at`);--> statement-breakpoint
CREATE TABLE `sign_ins` (
	`hash` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`issuer` text NOT NULL,
	`tenant_id` text,
	`environment` text,
	`scopes` text NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `sign_ins_by_expiry` ON `sign_ins` (`expires_at`);--> statement-breakpoint
CREATE TABLE `tenants` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`name` text,
	`contact_email` text,
	`locale` text NOT NULL,
	`profile` text NOT NULL,
	`policy` text NOT NULL,
	`status` text DEFAULT 'active' NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tenants_id_unique` ON `tenants` (`id`);--> statement-breakpoint
CREATE INDEX `tenants_deleting` ON `tenants` (`seq`) WHERE status = 'deleting';--> statement-breakpoint
INSERT INTO `tenants` (`id`, `name`, `locale`, `profile`, `policy`, `created_at`)
VALUES ('_operator', 'Operator', 'en', 'standard', '{}', unixepoch() * 1000);--> statement-breakpoint
INSERT INTO `retention` (`tenant_id`, `environment`) VALUES ('_operator', 'test'), ('_operator', 'live');
