CREATE TABLE `daily_tallies` (
	`repo` text NOT NULL,
	`day` text NOT NULL,
	`sheet` text NOT NULL,
	PRIMARY KEY(`repo`, `day`)
);
--> statement-breakpoint
CREATE TABLE `run_tallies` (
	`run_id` text PRIMARY KEY NOT NULL,
	`sheets` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `tally_progress` (
	`version` integer PRIMARY KEY NOT NULL,
	`backlog` integer NOT NULL
);
