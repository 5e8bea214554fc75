import { jsonb, pgTable, text } from "drizzle-orm/pg-core";
import { wideInteger } from "./columns";

/** Single values, such as the settings. `db/records.ts` gives each its type. */
export const records = pgTable("records", {
  key: text().primaryKey(),
  value: jsonb().notNull(),
});

/** When each Vast endpoint may next be called, shared by all replicas. Times are Unix milliseconds. */
export const vastSlots = pgTable("vast_slots", {
  endpoint: text().primaryKey(),
  nextAt: wideInteger().notNull(),
});
