ALTER TABLE "alert_channels" ADD COLUMN "version" integer DEFAULT 1 NOT NULL;--> statement-breakpoint
ALTER TABLE "alert_channels" ADD COLUMN "unheard" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "workloads" ADD COLUMN "version" integer DEFAULT 1 NOT NULL;