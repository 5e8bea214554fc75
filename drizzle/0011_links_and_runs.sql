CREATE TABLE "runs" (
	"workload" text PRIMARY KEY NOT NULL,
	"instance_id" integer,
	"task_id" integer,
	"created_at" timestamp (3) with time zone NOT NULL,
	"ended_at" timestamp (3) with time zone,
	CONSTRAINT "runs_instanceId_unique" UNIQUE("instance_id")
);
--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "link_trouble" jsonb;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "linked_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "runs" ADD CONSTRAINT "runs_workload_workloads_name_fk" FOREIGN KEY ("workload") REFERENCES "public"."workloads"("name") ON DELETE cascade ON UPDATE cascade;