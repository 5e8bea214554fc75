ALTER TABLE "instances" ADD COLUMN "manager_url" text;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "max_price" double precision;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "download_cost" double precision DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "disposable" boolean DEFAULT false NOT NULL;