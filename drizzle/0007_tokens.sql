ALTER TABLE `tokens` ADD `listed` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `tokens` ADD `repos` text DEFAULT '[]' NOT NULL;