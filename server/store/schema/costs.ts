import { sql } from "drizzle-orm";
import { boolean, doublePrecision, index, integer, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { State } from "../shapes/states";
import { time, wideInteger } from "./columns";
import { instances } from "./instances";

/** Each for one hour: dollars, then the share of it spent working, and the units that its benchmark promises. */
export interface Rates {
  compute: number;
  disk: number;
  stoppedDisk: number;
  working: number;
  units: number;
}

export type Loss = "failed_boot" | "failed_benchmark";

/** What one instance cost on one UTC day, in dollars. It outlives the instance. */
export const costs = pgTable(
  "costs",
  {
    /** YYYY-MM-DD. */
    day: text().notNull(),
    instanceId: integer().notNull(),
    vastId: wideInteger(),
    machineId: wideInteger(),
    workload: text(),
    gpuName: text(),
    numGpus: integer(),
    loss: text().$type<Loss>(),

    bookedTo: time().notNull(),
    computeEstimate: doublePrecision().notNull(),
    diskEstimate: doublePrecision().notNull(),
    /** The part of `diskEstimate` that fell while it was stopped. */
    stoppedEstimate: doublePrecision().notNull(),
    workingHours: doublePrecision().notNull(),
    /** The part of both estimates that fell while it was idle. */
    idleEstimate: doublePrecision().notNull().default(0),
    /** As its worker counted them. */
    units: doublePrecision().notNull(),
    /** The part of `units` that format 1 booked, which made them of rates and hours. */
    uncountedUnits: doublePrecision().notNull().default(0),
    /** From its benchmark, for a worker with no counter. */
    estimatedUnits: doublePrecision().notNull().default(0),

    computeCharged: doublePrecision().notNull().default(0),
    diskCharged: doublePrecision().notNull().default(0),
    bandwidthCharged: doublePrecision().notNull().default(0),
    /** Vast's charges cover all of it, and stand in place of the estimate. */
    settled: boolean().notNull().default(false),
    /** Vast is no longer asked about it. */
    closed: boolean().notNull().default(false),
  },
  (table) => [
    primaryKey({ columns: [table.day, table.instanceId] }),
    index("costs_by_instance").on(table.instanceId),
    index("costs_open").on(table.day).where(sql`not ${table.closed}`),
  ],
);

/** How far an instance has been booked into `costs`, and how it was billing then. */
export const costMeters = pgTable("cost_meters", {
  instanceId: integer()
    .primaryKey()
    .references(() => instances.id, { onDelete: "cascade" }),
  bookedTo: time().notNull(),
  state: text().$type<State>().notNull(),
  rates: jsonb().$type<Rates>().notNull(),
  counted: doublePrecision(),
  /** How far its idleness has been booked. */
  idleTo: time(),
});
