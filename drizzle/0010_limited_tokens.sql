ALTER TABLE "tokens" ADD COLUMN "workloads" jsonb;--> statement-breakpoint
ALTER TABLE "tokens" ADD COLUMN "expires_at" timestamp (3) with time zone;