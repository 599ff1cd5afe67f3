CREATE TABLE `pauses` (
	`environment` text NOT NULL,
	`started_at` integer NOT NULL,
	`ended_at` integer,
	`released_through` text,
	PRIMARY KEY(`environment`, `started_at`)
);
