ALTER TABLE `bulk_changes` ADD `skips_arrived` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `deliveries` ADD `resend_revision` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `deliveries` ADD `arrived_earlier` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `deliveries` ADD `recovery_ids` text;--> statement-breakpoint
ALTER TABLE `job_tallies` ADD `arrived` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
-- A row that a move or a restore is writing has been counted already, in the tally that comes with it.
CREATE TRIGGER `count_recovered_arrival` AFTER UPDATE OF attempt_count ON `deliveries`
WHEN old.recovery_ids IS NOT NULL AND new.attempt_count > old.attempt_count
	AND new.attempts ->> '$[#-1].error' IS NULL
BEGIN UPDATE job_tallies SET arrived = arrived + 1
	WHERE tenant_id = (SELECT tenant_id FROM endpoints WHERE id = new.endpoint_id)
		AND job_id IN (SELECT value FROM json_each(old.recovery_ids))
		AND tenant_id NOT IN (SELECT tenant_id FROM transits WHERE state = 'arriving'); END;
