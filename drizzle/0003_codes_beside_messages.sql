ALTER TABLE "alert_channels" ADD COLUMN "quota_spent" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "cuzk_statuses" ADD COLUMN "host_key_changed" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "warning_code" text;--> statement-breakpoint
UPDATE "alert_channels" SET "quota_spent" = true WHERE "last_error" LIKE 'ntfy''s messages for the day are used up%';--> statement-breakpoint
UPDATE "cuzk_statuses" SET "host_key_changed" = true WHERE "error" LIKE 'The SSH host key has changed%';--> statement-breakpoint
UPDATE "instances" SET "warning_code" = 'stop_again' WHERE "warning" LIKE '%it is being stopped again';--> statement-breakpoint
UPDATE "instances" SET "warning_code" = "state" || '_deadline'
WHERE "warning" ~ '^(Held: )?It (missed|is close to) its (loading )?deadline' AND "state" IN ('loading', 'registered', 'params_done', 'bench_done');
