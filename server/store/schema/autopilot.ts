import { doublePrecision, index, integer, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { SOURCE_DEFAULTS } from "../shapes/demand-source";
import type { Action, PlanReport } from "../shapes/plans";
import type { Policy } from "../shapes/policy";
import { time, wideInteger } from "./columns";
import { ofWorkload } from "./workloads";

/** A workload's demand source and its latest reading. With no row, the target alone rules. */
export const demand = pgTable("demand", {
  workload: ofWorkload().primaryKey(),
  source: text().$type<"push" | "curio" | "tasks">().notNull(),
  /** Holds a password, so it is never read back. */
  curioUrl: text(),
  curioSchema: text().notNull().default(SOURCE_DEFAULTS.curioSchema),
  taskNames: jsonb().$type<string[]>().notNull().default(SOURCE_DEFAULTS.taskNames),
  staleSeconds: integer().notNull().default(SOURCE_DEFAULTS.staleSeconds),
  queued: integer(),
  running: integer(),
  reportedAt: time(),
  /** Since when every reading, with no stale gap, has shown no work. */
  idleSince: time(),
  /** The last reading that had too little work for every worker. */
  starvedAt: time(),
  error: text(),
  /** What the event log was last told. */
  announced: text().$type<"unknown" | "idle" | "work">().notNull().default("unknown"),
});
export type DemandRow = typeof demand.$inferSelect;

export const scalers = pgTable("scalers", {
  workload: ofWorkload().primaryKey(),
  policy: jsonb().$type<Partial<Policy>>().notNull(),
  report: jsonb().$type<PlanReport>(),
});

/** What the scaler or the agent would do, in suggest mode. */
export const suggestions = pgTable(
  "suggestions",
  {
    id: integer().primaryKey().generatedByDefaultAsIdentity(),
    workload: ofWorkload(),
    proposer: text().$type<"scaler" | "agent">().notNull(),
    action: jsonb().$type<Action>().notNull(),
    status: text().$type<"pending" | "approved" | "rejected">().notNull().default("pending"),
    /** When it was made, or decided. */
    at: time().notNull(),
  },
  (table) => [index("suggestions_by_workload").on(table.workload, table.status)],
);
export type Suggestion = typeof suggestions.$inferSelect;

export const scalerSamples = pgTable(
  "scaler_samples",
  {
    workload: ofWorkload(),
    at: time().notNull(),
    target: doublePrecision(),
    capacity: doublePrecision().notNull(),
    booting: doublePrecision().notNull(),
    queued: integer(),
  },
  (table) => [primaryKey({ columns: [table.workload, table.at] })],
);

/** The agent's one conversation. Older messages stay readable after they are folded into a summary. */
export const agentMessages = pgTable("agent_messages", {
  id: integer().primaryKey().generatedByDefaultAsIdentity(),
  at: time().notNull(),
  kind: text().$type<"operator" | "events" | "agent" | "tool" | "summary" | "error">().notNull(),
  author: text().notNull(),
  text: text().notNull(),
});
export type AgentMessage = typeof agentMessages.$inferSelect;

/** Tokens spent on each UTC day, by all replicas. */
export const agentUsage = pgTable("agent_usage", {
  day: text().primaryKey(),
  tokens: wideInteger().notNull(),
});
