import { index, integer, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { ConditionKind } from "../shapes/condition-kinds";
import type { EventType } from "../shapes/events";
import { time, wideInteger } from "./columns";

export const events = pgTable(
  "events",
  {
    seq: wideInteger().primaryKey().generatedByDefaultAsIdentity(),
    at: time().notNull(),
    type: text().$type<EventType>().notNull(),
    actor: text().notNull(),
    instanceId: integer(),
    data: jsonb().$type<object>().notNull(),
  },
  (table) => [index("events_by_instance").on(table.instanceId, table.seq)],
);

/** What needs an operator right now. Raising and clearing one are events. */
export const conditions = pgTable("conditions", {
  key: text().primaryKey(),
  kind: text().$type<ConditionKind>().notNull(),
  message: text().notNull(),
  instanceId: integer(),
  workload: text(),
  since: time().notNull(),
  announcedAt: time().notNull(),
});
