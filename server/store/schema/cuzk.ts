import { boolean, integer, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { CuzkStatus } from "../shapes/cuzk-status";
import { time } from "./columns";
import { instances } from "./instances";

export const cuzkStatuses = pgTable("cuzk_statuses", {
  instanceId: integer()
    .primaryKey()
    .references(() => instances.id, { onDelete: "cascade" }),
  status: jsonb().$type<CuzkStatus>(),
  at: time(),
  via: text().$type<"heartbeat" | "ssh">(),
  /** Why the last read over SSH failed. */
  error: text(),
  /** That failure was a host key other than the pinned one. */
  hostKeyChanged: boolean().notNull().default(false),
  /** The fingerprint of the SSH host key of the first login to the instance, by its link too. */
  hostKey: text(),
});
