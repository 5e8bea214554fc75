import { integer, pgTable } from "drizzle-orm/pg-core";
import { time } from "./columns";
import { ofWorkload } from "./workloads";

/** One command on one rental, which ends with it. Each has a workload of its own, and goes with that. */
export const runs = pgTable("runs", {
  workload: ofWorkload().primaryKey(),
  /** Null, like `taskId`, until its deploy is saved. */
  instanceId: integer().unique(),
  taskId: integer(),
  createdAt: time().notNull(),
  endedAt: time(),
});
export type Run = typeof runs.$inferSelect;
