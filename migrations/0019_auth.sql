ALTER TABLE `endpoints` ADD `auth` text;--> statement-breakpoint
-- Format 2's code changes a URL without `url_version`, and would let the credentials follow it to another origin.
CREATE TRIGGER `endpoints_keep_auth_at_its_url` BEFORE UPDATE OF `url` ON `endpoints`
	WHEN new.url != old.url AND new.url_version = old.url_version AND old.auth IS NOT NULL
	BEGIN SELECT RAISE(ABORT, 'this endpoint needs a newer release'); END;
