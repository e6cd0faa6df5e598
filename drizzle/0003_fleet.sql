CREATE TABLE `fleet_run_locations` (
	`run_id` text PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`worker` text NOT NULL,
	`lost_step` integer NOT NULL,
	`has_uncommitted_work` integer NOT NULL,
	`merging` text
);
--> statement-breakpoint
CREATE TABLE `fleet_steps` (
	`run_id` text NOT NULL,
	`step_id` text NOT NULL,
	`ticket_id` text NOT NULL,
	`worker` text NOT NULL,
	`instance` text NOT NULL,
	`location_id` text NOT NULL,
	`repo` text NOT NULL,
	`branch` text NOT NULL,
	`base` text NOT NULL,
	`copy` text NOT NULL,
	`commits` text NOT NULL,
	`tip` text,
	`head_before` text,
	`is_agent_call` integer NOT NULL,
	`sync` text,
	`notice_count` integer NOT NULL,
	PRIMARY KEY(`run_id`, `step_id`)
);
--> statement-breakpoint
CREATE TABLE `fleet_workers` (
	`name` text PRIMARY KEY NOT NULL,
	`home_id` text NOT NULL,
	`instance` text NOT NULL,
	`version` text NOT NULL,
	`host` text NOT NULL,
	`slots` integer NOT NULL,
	`agents` text NOT NULL,
	`leaving` integer NOT NULL,
	`draining` integer NOT NULL,
	`last_seen_at` text NOT NULL
);
