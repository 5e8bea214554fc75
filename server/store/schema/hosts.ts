import { boolean, doublePrecision, index, integer, pgTable, text } from "drizzle-orm/pg-core";
import { time, wideInteger } from "./columns";

export const badHosts = pgTable("bad_hosts", {
  machineId: wideInteger().primaryKey(),
  reason: text().notNull(),
  author: text().notNull(),
  /** An automatic ban blocks new rentals but kills nothing. */
  automatic: boolean().notNull(),
  createdAt: time().notNull(),
  expiresAt: time(),
});
export type Ban = typeof badHosts.$inferSelect;

/** One benchmark or failure of a machine. It outlives the instance. */
export const hostResults = pgTable(
  "host_results",
  {
    id: integer().primaryKey().generatedByDefaultAsIdentity(),
    machineId: wideInteger().notNull(),
    gpuName: text().notNull(),
    numGpus: integer().notNull(),
    /** Null applies to every workload. */
    workload: text(),
    /** Null where it is unknown. */
    revision: integer(),
    instanceId: integer(),
    /** Null when it failed before a benchmark. */
    rate: doublePrecision(),
    failure: text(),
    /** Megabits a second, of a download that was too slow. */
    inetDown: doublePrecision(),
    /** Far above like hardware, so it steers nothing. */
    suspect: boolean().notNull().default(false),
    at: time().notNull(),
  },
  (table) => [
    index("host_results_by_machine").on(table.machineId),
    index("host_results_by_hardware").on(table.gpuName, table.numGpus, table.id),
  ],
);
export type HostResult = typeof hostResults.$inferSelect;
