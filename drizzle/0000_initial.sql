CREATE TABLE `machine_receipts` (
	`key` text PRIMARY KEY NOT NULL,
	`answer` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `sessions` (
	`hash` text PRIMARY KEY NOT NULL,
	`token_hash` text NOT NULL,
	`expires_at` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `token_changes` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`seq` integer NOT NULL,
	`action` text NOT NULL,
	`name` text NOT NULL,
	`role` text NOT NULL,
	`by` text NOT NULL,
	`at` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `tokens` (
	`name` text PRIMARY KEY NOT NULL,
	`role` text NOT NULL,
	`hash` text NOT NULL,
	`created_by` text NOT NULL,
	`created_at` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_hash_unique` ON `tokens` (`hash`);--> statement-breakpoint
CREATE TABLE `calls` (
	`run_id` text NOT NULL,
	`step_id` text NOT NULL,
	`ended_at` text NOT NULL,
	`role` text NOT NULL,
	`agent` text NOT NULL,
	`model` text,
	`exit` text NOT NULL,
	`input_tokens` integer NOT NULL,
	`output_tokens` integer NOT NULL,
	`cost_usd` real,
	PRIMARY KEY(`run_id`, `step_id`)
);
--> statement-breakpoint
CREATE INDEX `calls_by_time` ON `calls` (`ended_at`);--> statement-breakpoint
CREATE TABLE `events` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`run_id` text,
	`type` text NOT NULL,
	`public` integer NOT NULL,
	`version` integer NOT NULL,
	`at` text NOT NULL,
	`payload` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `events_by_run` ON `events` (`run_id`,`seq`);--> statement-breakpoint
CREATE INDEX `events_by_type` ON `events` (`type`,`seq`);--> statement-breakpoint
CREATE TABLE `machine_state` (
	`key` text PRIMARY KEY NOT NULL,
	`event` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `receipts` (
	`key` text PRIMARY KEY NOT NULL,
	`run_id` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `runs` (
	`number` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`repo` text NOT NULL,
	`state` text NOT NULL,
	`archived` integer NOT NULL,
	`active` integer NOT NULL,
	`summary` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `runs_id_unique` ON `runs` (`id`);--> statement-breakpoint
CREATE INDEX `runs_by_state` ON `runs` (`archived`,`state`,`number`);--> statement-breakpoint
CREATE INDEX `runs_by_age` ON `runs` (`archived`,`number`);--> statement-breakpoint
CREATE INDEX `runs_active` ON `runs` (`active`);--> statement-breakpoint
CREATE TABLE `view_versions` (
	`name` text PRIMARY KEY NOT NULL,
	`version` integer NOT NULL
);
