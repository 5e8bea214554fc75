import { doublePrecision, integer, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import { type Limits, NO_LIMITS } from "../shapes/limits";
import type { Deadlines } from "../shapes/states";
import type { HealthCheck } from "../shapes/vitals";
import { time } from "./columns";

export interface RegistryLogin {
  server: string;
  username: string;
  password: string;
}

export const workloads = pgTable("workloads", {
  name: text().primaryKey(),
  /** Rises with each save that changes something. */
  version: integer().notNull().default(1),
  /** The revision that the fields of its `Spec` now hold. */
  revision: integer().notNull().default(1),
  /** What the autopilot rents, and a restarted worker runs, while a rollout has not shown `revision` to work. */
  fallbackRevision: integer(),
  image: text().notNull(),
  diskGb: doublePrecision().notNull().default(20),
  /** What a worker downloads before it can work; used to price and time a boot. */
  dataGb: doublePrecision().notNull().default(0),
  filter: text().notNull().default(""),
  env: jsonb().$type<Record<string, string>>().notNull().default({}),
  /** `jsonb` keeps no order. */
  envOrder: jsonb().$type<string[]>().notNull().default([]),
  /** The variables that may be read back. All others are secret. */
  plainEnv: jsonb().$type<string[]>().notNull().default([]),
  /** `args` is for images that Vast cannot add SSH to. */
  launch: text().$type<"ssh" | "args">().notNull().default("ssh"),
  onstart: text(),
  commands: jsonb().$type<{ setup?: string; benchmark?: string; run?: string }>().notNull().default({}),
  /** Container ports that Vast opens, such as `8080/tcp`. */
  ports: jsonb().$type<string[]>().notNull().default([]),
  registry: jsonb().$type<RegistryLogin>(),
  /** The worker script stops its own instance after this long without the manager. */
  selfStopMinutes: doublePrecision(),
  /** Where, inside the container, the job's status can be read as JSON. */
  statusUrl: text(),
  enrolmentTokenHash: text().unique(),
  /** Tasks at a time on one worker. */
  taskSlots: integer().notNull().default(1),
  unit: text().notNull().default("units"),
  minRate: doublePrecision(),
  maxCostPerUnit: doublePrecision(),
  bid: doublePrecision(),
  deadlines: jsonb().$type<Partial<Deadlines>>().notNull().default({}),
  health: jsonb().$type<HealthCheck>(),
  limits: jsonb().$type<Limits>().notNull().default(NO_LIMITS),
  /** Dollars, for all its rentals ever. */
  budget: doublePrecision(),
  /** Fixed once only the drains' share of the budget is left: when the last rental goes. */
  budgetEndsAt: time(),
  pausedAt: time(),
  /** `no_work` is for workers that come up and then do not work, so coming up does not end that pause. */
  pauseCause: text().$type<"no_work">(),
  pauseReason: text(),
  /** Failures before this time no longer count towards a pause. */
  resumedAt: time(),
  /** When its endpoints were last asked for, to the minute. */
  polledAt: time(),
});
export type Workload = typeof workloads.$inferSelect;

/** A column that names a workload, follows a rename, and goes with it. */
export const ofWorkload = () =>
  text()
    .notNull()
    .references(() => workloads.name, { onDelete: "cascade", onUpdate: "cascade" });
