ALTER TABLE `runs` ADD `batch` text;--> statement-breakpoint
ALTER TABLE `runs` ADD `task_key` text;--> statement-breakpoint
ALTER TABLE `runs` ADD `task_content` text;--> statement-breakpoint
CREATE INDEX `runs_by_batch` ON `runs` (`batch`,`number`);