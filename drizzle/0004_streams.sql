CREATE TABLE `new_events` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`stream` text NOT NULL,
	`key` text NOT NULL,
	`type` text NOT NULL,
	`public` integer NOT NULL,
	`version` integer NOT NULL,
	`at` text NOT NULL,
	`payload` text NOT NULL
);
--> statement-breakpoint
INSERT INTO `new_events`
SELECT `seq`,
	CASE `type` WHEN 'agent_status' THEN 'agent' WHEN 'intake' THEN 'switch' ELSE 'run' END,
	CASE `type` WHEN 'agent_status' THEN json_extract(`payload`, '$.agent') WHEN 'intake' THEN 'intake' ELSE `run_id` END,
	`type`, `public`, `version`, `at`, `payload`
FROM `events`;
--> statement-breakpoint
DROP TABLE `events`;--> statement-breakpoint
ALTER TABLE `new_events` RENAME TO `events`;--> statement-breakpoint
CREATE INDEX `events_by_stream` ON `events` (`stream`,`key`,`seq`);--> statement-breakpoint
CREATE INDEX `events_by_type` ON `events` (`type`,`seq`);--> statement-breakpoint
DROP TABLE `machine_state`;--> statement-breakpoint
CREATE TABLE `new_receipts` (
	`key` text PRIMARY KEY NOT NULL,
	`digest` text,
	`answer` text NOT NULL
);
--> statement-breakpoint
INSERT INTO `new_receipts` SELECT `key`, NULL, json_quote(`run_id`) FROM `receipts`;--> statement-breakpoint
INSERT OR IGNORE INTO `new_receipts` SELECT 'submit issue ' || `key`, NULL, json_quote(`run_id`) FROM `taken_issues`;--> statement-breakpoint
INSERT OR IGNORE INTO `new_receipts`
SELECT printf('%s %s %s %s',
		json_extract(`key`, '$[0]'), json_extract(`key`, '$[1]'),
		coalesce(json_extract(`key`, '$[2].name'), ''), json_extract(`key`, '$[2].requestId')),
	NULL, `answer`
FROM `machine_receipts`;
--> statement-breakpoint
DROP TABLE `receipts`;--> statement-breakpoint
DROP TABLE `taken_issues`;--> statement-breakpoint
DROP TABLE `machine_receipts`;--> statement-breakpoint
ALTER TABLE `new_receipts` RENAME TO `receipts`;--> statement-breakpoint
DROP TABLE `tally_progress`;--> statement-breakpoint
ALTER TABLE `view_versions` ADD `backlog` integer DEFAULT 0 NOT NULL;
