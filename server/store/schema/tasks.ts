import { sql } from "drizzle-orm";
import { doublePrecision, index, integer, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { Attempt, TaskState } from "../shapes/tasks";
import { time } from "./columns";
import { ofWorkload } from "./workloads";

const tally = () => integer().notNull().default(0);
const amount = () => doublePrecision().notNull().default(0);

export const batches = pgTable(
  "batches",
  {
    id: integer().primaryKey().generatedByDefaultAsIdentity(),
    workload: ofWorkload(),
    name: text(),
    createdAt: time().notNull(),
    createdBy: text().notNull(),
    /** For tasks that are added without their own. */
    maxAttempts: integer().notNull(),
    timeoutMinutes: doublePrecision().notNull(),
    /** When one of its tasks last changed state. */
    changedAt: time().notNull(),
    /** Set once its end has been announced. */
    endedAt: time(),
    // Its tasks in each state, kept in the transaction that moves them, so that nothing has to count a long queue.
    queued: tally(),
    running: tally(),
    succeeded: tally(),
    failed: tally(),
    cancelled: tally(),
    /** The attempts that were neither lost nor cancelled, and their time in all. */
    runs: tally(),
    runSeconds: amount(),
    /** Of its tasks' own time. */
    cost: amount(),
    /** Its share of all that the workload's rentals billed while it was open. */
    spent: amount(),
  },
  (table) => [
    index("batches_by_workload").on(table.workload, table.endedAt),
    index("batches_open").on(table.workload, table.id).where(sql`${table.endedAt} is null`),
  ],
);
export type Batch = typeof batches.$inferSelect;

const ofBatch = () =>
  integer()
    .notNull()
    .references(() => batches.id, { onDelete: "cascade" });

/** The queue. */
export const tasks = pgTable(
  "tasks",
  {
    id: integer().primaryKey().generatedByDefaultAsIdentity(),
    batchId: ofBatch(),
    /** In its batch, from 1. */
    place: integer().notNull(),
    command: text().notNull(),
    env: jsonb().$type<Record<string, string>>(),
    maxAttempts: integer().notNull(),
    timeoutSeconds: integer().notNull(),

    state: text().$type<TaskState>().notNull().default("queued"),
    /** Every start counts, so the number tells a late result from the present attempt's. */
    attempts: tally(),
    // These three start again with a retry.
    failures: tally(),
    losses: tally(),
    /** The losses that it may have brought about. */
    strikes: tally(),
    /** The machines on which it did not succeed. */
    failedOn: jsonb().$type<number[]>(),
    history: jsonb().$type<Attempt[]>(),
    /** Of all its attempts. */
    cost: amount(),

    // Of the latest attempt. The instance may have been pruned.
    instanceId: integer(),
    bootId: text(),
    /** The price of its slot on that instance. */
    dph: doublePrecision(),
    startedAt: time(),
    endedAt: time(),
    seconds: doublePrecision(),
    exitCode: integer(),
    reason: text(),
  },
  (table) => [
    index("tasks_by_batch").on(table.batchId, table.id),
    index("tasks_untried")
      .on(table.batchId, table.place)
      .where(sql`${table.state} = 'queued' and ${table.failedOn} is null`),
    index("tasks_requeued")
      .on(table.batchId, table.place)
      .where(sql`${table.state} = 'queued' and ${table.failedOn} is not null`),
    index("tasks_running").on(table.instanceId).where(sql`${table.state} = 'running'`),
    index("tasks_mended").on(table.id).where(sql`${table.state} = 'succeeded' and ${table.failedOn} is not null`),
  ],
);
export type Task = typeof tasks.$inferSelect;

/** The places that a submit with a `requestId` filled, so that a repeat adds nothing. */
export const submissions = pgTable(
  "submissions",
  {
    requestId: text().primaryKey(),
    batchId: ofBatch(),
    firstPlace: integer().notNull(),
    lastPlace: integer().notNull(),
  },
  (table) => [index("submissions_by_batch").on(table.batchId)],
);
