ALTER TABLE `endpoints` ADD `batch` text;--> statement-breakpoint
ALTER TABLE `endpoints` ADD `behind_since` integer;--> statement-breakpoint
CREATE INDEX `endpoints_behind` ON `endpoints` (`id`) WHERE behind_since IS NOT NULL;