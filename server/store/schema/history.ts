import { doublePrecision, integer, jsonb, pgTable, primaryKey } from "drizzle-orm/pg-core";
import { time } from "./columns";
import { instances } from "./instances";

/** Each step has a ring of slots, which new samples overwrite. */
const ring = () => ({ stepSeconds: integer().notNull(), slot: integer().notNull(), at: time().notNull() });

export const fleetSamples = pgTable(
  "fleet_samples",
  {
    ...ring(),
    rate: doublePrecision().notNull(),
    /** `rate`, split by what is made. Null in samples from before it was kept. */
    rates: jsonb().$type<Record<string, number>>(),
    dphTotal: doublePrecision().notNull(),
    running: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.stepSeconds, table.slot] })],
);

export const instanceSamples = pgTable(
  "instance_samples",
  {
    instanceId: integer()
      .notNull()
      .references(() => instances.id, { onDelete: "cascade" }),
    ...ring(),
    rate: doublePrecision(),
    gpuUtil: doublePrecision(),
    gpuTemp: doublePrecision(),
  },
  (table) => [primaryKey({ columns: [table.instanceId, table.stepSeconds, table.slot] })],
);
