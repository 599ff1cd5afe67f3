-- These refused the wrong writes of format 1's code. Later code makes the same checks in its own SQL.
DROP TRIGGER `events_stay_home`;--> statement-breakpoint
DROP TRIGGER `endpoints_stay_home`;--> statement-breakpoint
DROP TRIGGER `withdrawn_stays_stopped`;
