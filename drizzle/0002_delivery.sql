CREATE TABLE `outbox` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`target` text NOT NULL,
	`message` text NOT NULL,
	`attempts` integer DEFAULT 0 NOT NULL,
	`due_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `outbox_by_target` ON `outbox` (`target`,`due_at`);--> statement-breakpoint
CREATE TABLE `outbox_cursor` (
	`id` integer PRIMARY KEY NOT NULL,
	`seq` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `taken_issues` (
	`key` text PRIMARY KEY NOT NULL,
	`run_id` text NOT NULL
);
