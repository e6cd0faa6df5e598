CREATE TABLE `dependencies` (
	`after_id` text NOT NULL,
	`run_id` text NOT NULL,
	PRIMARY KEY(`after_id`, `run_id`)
);
