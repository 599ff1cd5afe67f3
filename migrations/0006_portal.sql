ALTER TABLE `sign_ins` ADD `locale` text;--> statement-breakpoint
ALTER TABLE `sign_ins` ADD `return_url` text;