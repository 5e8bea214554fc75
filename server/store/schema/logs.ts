import { index, integer, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { time, wideInteger } from "./columns";
import { instances } from "./instances";
import { tasks } from "./tasks";

/** How far a source that is sent with offsets has been read. */
export interface Position {
  /** The offset of the furthest push, and of the byte after it. */
  from: number;
  to: number;
  bootId: string | null;
  /** A checksum of the first bytes, which tells a resend from a new file. */
  head: { length: number; sum: number } | null;
  /** The last bytes before `to`, in hex. */
  tail: string;
  /** The line that has no newline yet, in base64. It waits, because a push can end inside a character or a secret. */
  unfinished: string;
}

export interface SourceState {
  name: string;
  /** Of the chunks that are kept. */
  lines: number;
  bytes: number;
  /** Lines that the bound has pushed out. */
  dropped: number;
  at: string;
  position?: Position;
}

/** One row for each instance that has logged, under the instance's id, one for the manager, and one for each task that has. */
export const logs = pgTable("logs", {
  id: integer().primaryKey(),
  instanceId: integer()
    .unique()
    .references(() => instances.id, { onDelete: "cascade" }),
  taskId: integer()
    .unique()
    .references(() => tasks.id, { onDelete: "cascade" }),
  /** Counts writes. A write prepared from an older version is prepared again. */
  version: integer().notNull().default(0),
  /** Lines are numbered from 1 across all sources, in the order of their commits. */
  lastLine: wideInteger().notNull().default(0),
  sources: jsonb().$type<SourceState[]>().notNull().default([]),
});
export type Log = typeof logs.$inferSelect;

/** Consecutive lines of one source. */
export const logChunks = pgTable(
  "log_chunks",
  {
    logId: integer()
      .notNull()
      .references(() => logs.id, { onDelete: "cascade" }),
    lastLine: wideInteger().notNull(),
    source: text().notNull(),
    at: time().notNull(),
    lines: integer().notNull(),
    /** What it counts towards the log's bound. */
    bytes: integer().notNull(),
    text: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.logId, table.lastLine] }),
    index("log_chunks_by_source").on(table.logId, table.source, table.lastLine),
  ],
);
