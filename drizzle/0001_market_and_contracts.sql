CREATE TABLE "quotes" (
	"offer_id" bigint NOT NULL,
	"pricing" text NOT NULL,
	"row" text NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "quotes_offer_id_pricing_pk" PRIMARY KEY("offer_id","pricing")
);
--> statement-breakpoint
CREATE TABLE "search_days" (
	"day" text PRIMARY KEY NOT NULL,
	"rows" integer NOT NULL,
	"refused_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "searches" (
	"key" text PRIMARY KEY NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"offer_ids" jsonb NOT NULL,
	"complete" boolean NOT NULL,
	"through" double precision
);
--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "ends_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "workloads" ADD COLUMN "launch" text DEFAULT 'ssh' NOT NULL;--> statement-breakpoint
CREATE INDEX "quotes_by_age" ON "quotes" USING btree ("at");