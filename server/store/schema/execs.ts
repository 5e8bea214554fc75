import { boolean, index, integer, pgTable, text } from "drizzle-orm/pg-core";
import { time } from "./columns";
import { instances } from "./instances";

/** A command that an operator has a worker run. */
export const execs = pgTable(
  "execs",
  {
    id: integer().primaryKey().generatedByDefaultAsIdentity(),
    instanceId: integer()
      .notNull()
      .references(() => instances.id, { onDelete: "cascade" }),
    /** It is for this start of the container only, so that one which restarts it does not run twice. */
    bootId: text(),
    /** Dropped once the worker has it, since it may hold a secret. */
    command: text(),
    timeoutSeconds: integer().notNull(),
    createdAt: time().notNull(),
    exitCode: integer(),
    output: text(),
    truncated: boolean().notNull().default(false),
    timedOut: boolean().notNull().default(false),
  },
  (table) => [index("execs_by_instance").on(table.instanceId, table.id)],
);
export type Exec = typeof execs.$inferSelect;
