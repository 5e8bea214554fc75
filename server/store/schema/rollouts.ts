import { boolean, doublePrecision, integer, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { Comparison, Miss, RolloutState } from "../shapes/rollouts";
import { time } from "./columns";
import { ofWorkload, type Workload } from "./workloads";

/** Fixed when a rental is created. */
export const CONTAINER_FIELDS = ["image", "env", "launch", "onstart", "ports", "diskGb"] as const;
/** Fetched from the manager by the worker script. */
export const JOB_FIELDS = ["commands", "health", "statusUrl"] as const;
/** The login serves only the pull, so a new one outdates no worker. */
export const SPEC_FIELDS = [...CONTAINER_FIELDS, ...JOB_FIELDS, "registry"] as const;
export type SpecField = (typeof SPEC_FIELDS)[number];
/** What a worker runs. */
export type Spec = Pick<Workload, SpecField>;

export const revisions = pgTable(
  "revisions",
  {
    workload: ofWorkload(),
    revision: integer().notNull(),
    /** The revision that was edited into this one. After a rollback it is not the one before. */
    parent: integer(),
    at: time().notNull(),
    actor: text().notNull(),
    /** Never changes. */
    spec: jsonb().$type<Spec>().notNull(),
    envOrder: jsonb().$type<string[]>().notNull(),
    /** A variable that is later made a secret leaves this list. */
    plainEnv: jsonb().$type<string[]>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.workload, table.revision] })],
);
export type Revision = typeof revisions.$inferSelect;

/** Each workload's latest rollout. */
export const rollouts = pgTable("rollouts", {
  id: integer().primaryKey().generatedByDefaultAsIdentity(),
  workload: ofWorkload().unique(),
  revision: integer().notNull(),
  /** The revision that most outdated instances ran when it began. */
  from: integer().notNull(),
  surge: integer().notNull(),
  watchMinutes: doublePrecision(),
  allowSlower: boolean().notNull(),
  state: text().$type<RolloutState>().notNull(),
  /** Why it stopped, how it ended, or what it waits for. */
  reason: text(),
  startedAt: time().notNull(),
  startedBy: text().notNull(),
  endedAt: time(),
  /** Workers that have passed. */
  passed: integer().notNull().default(0),
  /** Since the last that passed. */
  misses: jsonb().$type<Miss[]>().notNull().default([]),
  /** Machines on which a new worker did not pass. */
  avoided: jsonb().$type<number[]>().notNull().default([]),
  comparison: jsonb().$type<Comparison>(),
});
export type Rollout = typeof rollouts.$inferSelect;
