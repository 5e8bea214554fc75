ALTER TABLE "instances" ADD COLUMN "public_address" jsonb;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "signal_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "booted_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "workloads" ADD COLUMN "polled_at" timestamp (3) with time zone;