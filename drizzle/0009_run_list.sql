CREATE TABLE `listed_runs` (
	`run_id` text PRIMARY KEY NOT NULL,
	`repo` text NOT NULL,
	`batch` text,
	`archived` integer NOT NULL,
	`place` text NOT NULL,
	`state` text NOT NULL,
	`words` text NOT NULL,
	`detail` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `listed_runs_in_order` ON `listed_runs` (`archived`,`place`);--> statement-breakpoint
CREATE INDEX `runs_by_task_key` ON `runs` (`batch`,`task_key`) WHERE task_key IS NOT NULL;--> statement-breakpoint
CREATE INDEX `runs_by_task_content` ON `runs` (`batch`,`task_content`) WHERE task_content IS NOT NULL;