ALTER TABLE "cost_meters" ADD COLUMN "counted" double precision;--> statement-breakpoint
ALTER TABLE "cost_meters" ADD COLUMN "idle_to" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "costs" ADD COLUMN "idle_estimate" double precision DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "costs" ADD COLUMN "uncounted_units" double precision DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "costs" ADD COLUMN "estimated_units" double precision DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "host_results" ADD COLUMN "inet_down" double precision;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "last_gpu_temp" double precision;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "last_disk_used_gb" double precision;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "limits" jsonb DEFAULT '{"maxHours":null,"maxDollars":null,"idleMinutes":null}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "own_limits" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "reprieve_until" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "self_stop_seconds" integer;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "state_cause" text;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "recovered_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "gpu_use" text;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "gpu_use_since" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "warm_since" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "idle_since" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "command" jsonb;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "restarted_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "script_version" integer;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "fetch_trend" jsonb;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "vitals" jsonb;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "failure" jsonb;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "counted" double precision;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "finished_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "usual_gap_ms" double precision;--> statement-breakpoint
ALTER TABLE "workloads" ADD COLUMN "health" jsonb;--> statement-breakpoint
ALTER TABLE "workloads" ADD COLUMN "limits" jsonb DEFAULT '{"maxHours":null,"maxDollars":null,"idleMinutes":null}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "workloads" ADD COLUMN "budget" double precision;--> statement-breakpoint
ALTER TABLE "workloads" ADD COLUMN "budget_ends_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "workloads" ADD COLUMN "pause_cause" text;--> statement-breakpoint
UPDATE "costs" SET "uncounted_units" = "units";--> statement-breakpoint
UPDATE "instances" SET "self_stop_seconds" = round("self_stop_minutes" * 60)
FROM "workloads" WHERE "workloads"."name" = "instances"."workload" AND "state" <> 'killed';
