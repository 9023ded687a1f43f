CREATE TABLE `agent_mcp_servers` (
	`agent_id` text NOT NULL,
	`mcp_server_id` text NOT NULL,
	PRIMARY KEY(`agent_id`, `mcp_server_id`),
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`mcp_server_id`) REFERENCES `mcp_servers`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `agents_by_mcp_server` ON `agent_mcp_servers` (`mcp_server_id`);--> statement-breakpoint
CREATE TABLE `agent_skills` (
	`agent_id` text NOT NULL,
	`skill_id` text NOT NULL,
	PRIMARY KEY(`agent_id`, `skill_id`),
	FOREIGN KEY (`agent_id`) REFERENCES `agents`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`skill_id`) REFERENCES `skills`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `agents_by_skill` ON `agent_skills` (`skill_id`);--> statement-breakpoint
CREATE TABLE `agents` (
	`id` text PRIMARY KEY NOT NULL,
	`owner_id` text NOT NULL,
	`create_time` text NOT NULL,
	`update_time` text,
	`change_time` text GENERATED ALWAYS AS (coalesce(update_time, create_time)) VIRTUAL,
	`name` text NOT NULL,
	`display_name` text NOT NULL,
	`description` text NOT NULL,
	`enable` integer NOT NULL,
	`is_shared` integer DEFAULT false NOT NULL,
	`external_agent_kind` integer NOT NULL,
	`link_id` text,
	`model_options` text,
	`max_steps` integer,
	`tool_policies` text,
	`enable_summary` integer NOT NULL,
	`summary_link_id` text,
	`tools` text NOT NULL,
	`environment_variables` text NOT NULL,
	`extra` text,
	`system_prompt` text NOT NULL,
	`response_schema` text,
	`a2a_endpoint` text,
	FOREIGN KEY (`link_id`) REFERENCES `links`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`summary_link_id`) REFERENCES `links`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `agents_by_name` ON `agents` (`owner_id`,`name`);--> statement-breakpoint
CREATE UNIQUE INDEX `shared_agents_by_name` ON `agents` (`name`) WHERE is_shared = 1;--> statement-breakpoint
CREATE INDEX `agents_by_change` ON `agents` (`owner_id`,`change_time`,`id`);--> statement-breakpoint
CREATE INDEX `agents_by_link` ON `agents` (`link_id`);--> statement-breakpoint
CREATE INDEX `agents_by_summary_link` ON `agents` (`summary_link_id`);--> statement-breakpoint
CREATE TABLE `credentials` (
	`id` text PRIMARY KEY NOT NULL,
	`user_id` text NOT NULL,
	`kind` text NOT NULL,
	`token_hash` text NOT NULL,
	`scope` text DEFAULT 'manage' NOT NULL,
	`name` text,
	`folded_name` text,
	`prefix` text,
	`last_used_time` text,
	`agent_ids` text,
	`parent_id` text,
	`create_time` text NOT NULL,
	`expire_time` text,
	FOREIGN KEY (`user_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`parent_id`) REFERENCES `credentials`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `credentials_token_hash_unique` ON `credentials` (`token_hash`);--> statement-breakpoint
CREATE UNIQUE INDEX `credentials_by_name` ON `credentials` (`user_id`,`folded_name`);--> statement-breakpoint
CREATE INDEX `credentials_by_expiry` ON `credentials` (`kind`,`expire_time`);--> statement-breakpoint
CREATE INDEX `credentials_by_parent` ON `credentials` (`parent_id`);--> statement-breakpoint
CREATE TABLE `desktop_codes` (
	`code_hash` text PRIMARY KEY NOT NULL,
	`user_id` text NOT NULL,
	`login_provider` text NOT NULL,
	`challenge` text NOT NULL,
	`expire_time` text NOT NULL,
	FOREIGN KEY (`user_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE TABLE `login_failures` (
	`source` text NOT NULL,
	`expire_time` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `login_failures_by_source` ON `login_failures` (`source`,`expire_time`);--> statement-breakpoint
CREATE INDEX `login_failures_by_expiry` ON `login_failures` (`expire_time`);--> statement-breakpoint
CREATE TABLE `users` (
	`id` text PRIMARY KEY NOT NULL,
	`serial` integer,
	`issuer` text,
	`subject` text,
	`login_provider` text,
	`application` text,
	`display_name` text NOT NULL,
	`email` text,
	`is_admin` integer DEFAULT false NOT NULL,
	`is_disabled` integer DEFAULT false NOT NULL,
	`create_time` text NOT NULL,
	`last_login_time` text,
	`password_hash` text,
	`password_setting_hash` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `users_serial_unique` ON `users` (`serial`);--> statement-breakpoint
CREATE UNIQUE INDEX `users_by_identity` ON `users` (`issuer`,`subject`);--> statement-breakpoint
CREATE TABLE `conversations` (
	`owner_id` text NOT NULL,
	`id` text NOT NULL,
	`project_id` text NOT NULL,
	`title` text NOT NULL,
	`folded_title` text NOT NULL,
	`create_time` text NOT NULL,
	`update_time` text NOT NULL,
	`last_turn_id` text,
	`last_status` text,
	`error_message` text,
	`turn_count` integer NOT NULL,
	`message_count` integer NOT NULL,
	`delete_time` text,
	PRIMARY KEY(`owner_id`, `id`)
);
--> statement-breakpoint
CREATE INDEX `conversations_by_activity` ON `conversations` (`owner_id`,`project_id`,`update_time`,`id`) WHERE delete_time is null;--> statement-breakpoint
CREATE INDEX `conversations_running` ON `conversations` (`owner_id`,`id`) WHERE last_status = 'running';--> statement-breakpoint
CREATE INDEX `conversations_not_idle` ON `conversations` (`owner_id`,`project_id`) WHERE last_status <> 'completed' and delete_time is null;--> statement-breakpoint
CREATE INDEX `conversations_one_off` ON `conversations` (`update_time`) WHERE project_id = '' and delete_time is null;--> statement-breakpoint
CREATE INDEX `conversations_to_erase` ON `conversations` (`delete_time`) WHERE delete_time is not null;--> statement-breakpoint
CREATE TABLE `turns` (
	`owner_id` text NOT NULL,
	`conversation_id` text NOT NULL,
	`id` text NOT NULL,
	`agent_id` text NOT NULL,
	`credential_id` text NOT NULL,
	`trace_id` text NOT NULL,
	`status` text NOT NULL,
	`start_time` text NOT NULL,
	`finish_time` text,
	`error_code` integer,
	`key_id` text NOT NULL,
	`calls` text NOT NULL,
	`context_id` text,
	`status_time` text NOT NULL,
	PRIMARY KEY(`owner_id`, `conversation_id`, `id`)
);
--> statement-breakpoint
CREATE INDEX `tasks_by_id` ON `turns` (`owner_id`,`id`) WHERE context_id is not null;--> statement-breakpoint
CREATE INDEX `tasks_by_change` ON `turns` (`owner_id`,`status_time`,`id`) WHERE context_id is not null;--> statement-breakpoint
CREATE TABLE `project_mcp_servers` (
	`project_id` text NOT NULL,
	`mcp_server_id` text NOT NULL,
	PRIMARY KEY(`project_id`, `mcp_server_id`),
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`mcp_server_id`) REFERENCES `mcp_servers`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `projects_by_mcp_server` ON `project_mcp_servers` (`mcp_server_id`);--> statement-breakpoint
CREATE TABLE `project_skills` (
	`project_id` text NOT NULL,
	`skill_id` text NOT NULL,
	PRIMARY KEY(`project_id`, `skill_id`),
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`skill_id`) REFERENCES `skills`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `projects_by_skill` ON `project_skills` (`skill_id`);--> statement-breakpoint
CREATE TABLE `projects` (
	`id` text PRIMARY KEY NOT NULL,
	`owner_id` text NOT NULL,
	`create_time` text NOT NULL,
	`update_time` text,
	`name` text NOT NULL,
	`is_built_in` integer NOT NULL,
	`description` text,
	`workspace` text,
	`extra_setting` text,
	`additional_directories` text,
	`tools` text NOT NULL,
	`environment_variables` text NOT NULL,
	`retention_days` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `projects_by_name` ON `projects` (`owner_id`,`name`);--> statement-breakpoint
CREATE INDEX `projects_with_retention` ON `projects` (`retention_days`) WHERE retention_days is not null;--> statement-breakpoint
CREATE TABLE `prompt_lists` (
	`owner_id` text PRIMARY KEY NOT NULL,
	`version` integer NOT NULL,
	`items` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `links` (
	`id` text PRIMARY KEY NOT NULL,
	`owner_id` text NOT NULL,
	`create_time` text NOT NULL,
	`update_time` text,
	`model_id` text NOT NULL,
	`provider_id` text NOT NULL,
	`input_price` real NOT NULL,
	`output_price` real NOT NULL,
	`cache_read` real NOT NULL,
	`cache_write` real NOT NULL,
	`rps_limit` integer NOT NULL,
	FOREIGN KEY (`model_id`) REFERENCES `models`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`provider_id`) REFERENCES `providers`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `links_by_provider` ON `links` (`provider_id`,`model_id`);--> statement-breakpoint
CREATE INDEX `links_by_model` ON `links` (`model_id`);--> statement-breakpoint
CREATE INDEX `links_by_owner` ON `links` (`owner_id`);--> statement-breakpoint
CREATE TABLE `models` (
	`id` text PRIMARY KEY NOT NULL,
	`owner_id` text NOT NULL,
	`create_time` text NOT NULL,
	`update_time` text,
	`name` text NOT NULL,
	`description` text,
	`max_context_window_tokens` integer NOT NULL,
	`max_output_tokens` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `models_by_name` ON `models` (`owner_id`,`name`);--> statement-breakpoint
CREATE TABLE `providers` (
	`id` text PRIMARY KEY NOT NULL,
	`owner_id` text NOT NULL,
	`create_time` text NOT NULL,
	`update_time` text,
	`name` text NOT NULL,
	`provider_type` text NOT NULL,
	`endpoint` text NOT NULL,
	`description` text,
	`keys` text NOT NULL,
	`headers` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `providers_by_name` ON `providers` (`owner_id`,`name`,`provider_type`);--> statement-breakpoint
CREATE TABLE `skill_files` (
	`skill_id` text NOT NULL,
	`path` text NOT NULL,
	`piece` integer NOT NULL,
	`size` integer NOT NULL,
	`content` text NOT NULL,
	PRIMARY KEY(`skill_id`, `path`, `piece`),
	FOREIGN KEY (`skill_id`) REFERENCES `skills`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `skills` (
	`id` text PRIMARY KEY NOT NULL,
	`owner_id` text NOT NULL,
	`create_time` text NOT NULL,
	`update_time` text,
	`name` text NOT NULL,
	`description` text NOT NULL,
	`remote_url` text,
	`source_digest` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `skills_by_name` ON `skills` (`owner_id`,`name`);--> statement-breakpoint
CREATE TABLE `mcp_servers` (
	`id` text PRIMARY KEY NOT NULL,
	`owner_id` text NOT NULL,
	`create_time` text NOT NULL,
	`update_time` text,
	`name` text NOT NULL,
	`description` text,
	`transport_type` text NOT NULL,
	`url` text NOT NULL,
	`headers` text NOT NULL,
	`enabled` integer NOT NULL,
	`tools_time` text,
	`tools` text
);
--> statement-breakpoint
CREATE INDEX `mcp_servers_by_owner` ON `mcp_servers` (`owner_id`);--> statement-breakpoint
CREATE TABLE `budgets` (
	`scope` text NOT NULL,
	`id` text NOT NULL,
	`monthly_tokens` integer,
	`monthly_cost` real,
	`max_running_turns` integer,
	PRIMARY KEY(`scope`, `id`)
);
--> statement-breakpoint
CREATE TABLE `monthly_usage` (
	`scope` text NOT NULL,
	`id` text NOT NULL,
	`month` text NOT NULL,
	`tokens` integer NOT NULL,
	`cost` real NOT NULL,
	PRIMARY KEY(`scope`, `id`, `month`)
);
--> statement-breakpoint
CREATE TABLE `usage` (
	`user_id` text NOT NULL,
	`day` text NOT NULL,
	`key_id` text NOT NULL,
	`agent_id` text NOT NULL,
	`model` text NOT NULL,
	`calls` integer NOT NULL,
	`input` integer NOT NULL,
	`output` integer NOT NULL,
	`cache_read` integer NOT NULL,
	`cache_write` integer NOT NULL,
	`reasoning` integer NOT NULL,
	`cost` real NOT NULL,
	PRIMARY KEY(`user_id`, `day`, `key_id`, `agent_id`, `model`)
);
--> statement-breakpoint
CREATE INDEX `usage_by_day` ON `usage` (`day`);--> statement-breakpoint
CREATE INDEX `usage_by_key` ON `usage` (`key_id`,`day`);