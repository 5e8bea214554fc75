ALTER TABLE "instances" ADD COLUMN "manager_url" text;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "max_price" double precision;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "download_cost" double precision DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "instances" ADD COLUMN "disposable" boolean DEFAULT false NOT NULL;--> statement-breakpoint
UPDATE "instances" SET "limits" = '{"maxHours": null, "maxDollars": null, "idleMinutes": null}'::jsonb || "own_limits" WHERE "origin" = 'adopted' AND "state" <> 'killed';
