import { sql } from "drizzle-orm";
import {
  boolean,
  doublePrecision,
  index,
  integer,
  jsonb,
  pgSequence,
  pgTable,
  text,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import type { Hardware, Network, VastInstance } from "../../vast/types";
import type { KillCode } from "../shapes/kill-codes";
import { type Limits, NO_LIMITS } from "../shapes/limits";
import type { LinkTrouble } from "../shapes/link";
import type { OutputState } from "../shapes/output";
import type { Trial } from "../shapes/rollouts";
import type { Deadlines, State } from "../shapes/states";
import type { Command, FetchTrend, Interruption, Vitals } from "../shapes/vitals";
import { time, wideInteger } from "./columns";

export type WarningCode = KillCode | "stop_again";

export const runnerIds = pgSequence("runner_ids");

/** Who it is and where it stands. `instances/transition.ts` writes these. */
const life = {
  id: integer().primaryKey().generatedByDefaultAsIdentity(),
  uuid: text().notNull().unique(),
  origin: text().$type<"deployed" | "adopted" | "enrolled" | "legacy">().notNull(),
  requestId: text().unique(),
  workload: text(),
  createdAt: time().notNull(),
  createdBy: text().notNull(),
  /** On the database's clock, so that replicas agree on what changed lately. */
  updatedAt: time()
    .notNull()
    .defaultNow()
    .$onUpdate(() => sql`clock_timestamp()`),
  state: text().$type<State>().notNull(),
  /** Counts transitions. A change decided on an older version is dropped. */
  version: integer().notNull().default(0),
  stateSince: time().notNull(),
  runnerId: integer(),
};

/** What Vast showed, in a quote or a listing. `instances/shown.ts` writes these. */
const shown = {
  offerId: wideInteger(),
  vastId: wideInteger().unique(),
  machineId: wideInteger(),
  hostId: wideInteger(),
  gpuName: text(),
  numGpus: integer(),
  location: text(),
  diskGb: doublePrecision(),
  dphTotal: doublePrecision().notNull(),
  dphStorage: doublePrecision().notNull(),
  /** The quote, kept until the price that Vast lists has been checked against it. */
  quotedDph: doublePrecision(),
  quotedAt: time(),
  firstListedAt: time(),
  vastStatus: text(),
  vastMessage: text(),
  /** When the contract ends. Only the host can move it. */
  endsAt: time(),
  hardware: jsonb().$type<Hardware>(),
  network: jsonb().$type<Network>(),
  /** The address in `network` if it can be handed out, and when that listing was asked for, in Unix milliseconds. */
  publicAddress: jsonb().$type<{ host: string | null; askedAt: number }>(),
  gpuUtil: doublePrecision(),
  gpuTemp: doublePrecision(),
  memUsedGb: doublePrecision(),
  /** The last that Vast showed. It shows none once the container is down, when they may explain why. */
  lastGpuTemp: doublePrecision(),
  lastDiskUsedGb: doublePrecision(),
};

/** What we have decided, and how far Vast has carried it out. `instances/intended.ts` writes these. */
const intended = {
  /** The label that it was created with. Vast's copy may be edited or lost. */
  label: text().unique(),
  bid: doublePrecision(),
  minRate: doublePrecision(),
  tokenHash: text().unique(),
  createSentAt: time(),
  /** The address that its worker calls, as far as is known. */
  managerUrl: text(),
  linkTrouble: jsonb().$type<LinkTrouble>(),
  /** When such trouble last ended. */
  linkedAt: time(),
  /** Of its workload. Null for one that was adopted, since it may run anything. */
  revision: integer(),
  /** The workload's present one. */
  wantedRevision: integer(),
  trial: jsonb().$type<Trial>(),
  /** The most that the deploy agreed to pay an hour. */
  maxPrice: doublePrecision(),
  /** What its data is expected to cost. Budgets count it until Vast has charged for it. */
  downloadCost: doublePrecision().notNull().default(0),
  /** For one adopted by hand: the operator lets the manager destroy it like any other. */
  disposable: boolean().notNull().default(false),

  deadlines: jsonb().$type<Deadlines>().notNull(),
  deadlineAt: time(),
  /** The workload's, overruled by `ownLimits`. */
  limits: jsonb().$type<Limits>().notNull().default(NO_LIMITS),
  ownLimits: jsonb().$type<Partial<Limits>>().notNull().default({}),
  /** No limit ends it before then: a restored one may have been raised since the backup. */
  reprieveUntil: time(),
  /** The shortest silence of the manager after which its worker may stop itself. */
  selfStopSeconds: integer(),
  /** Why it is in this state, where a later decision depends on that. */
  stateCause: text().$type<"time_limit" | "spend_limit" | "self_stop" | "no_work">(),
  pinned: boolean().notNull().default(false),
  /** Someone is watching its status until then. */
  watchedUntil: time(),
  /** Why the monitor doubts this instance, while it waits out the grace period or a hold. */
  warning: text(),
  /** The kill that the warning foretells, or the stop that it repeats. */
  warningCode: text().$type<WarningCode>(),
  /** When an operator let the monitor judge it despite a hold. */
  releasedAt: time(),
  /** When the monitor last saw it get over idleness or a fault. */
  recoveredAt: time(),

  /** `used` stands for unknown too. Null while it is not expected to work. */
  gpuUse: text().$type<"used" | "unused">(),
  gpuUseSince: time(),
  /** Set while the scaler keeps it with no work for it. */
  warmSince: time(),
  /** Set while it is marked idle, to when it last worked. */
  idleSince: time(),
  /** Sent with each heartbeat's reply, until the worker has carried it out. */
  command: jsonb().$type<Command>(),
  /** When its `run` was last ordered to restart. */
  restartedAt: time(),
  interruption: jsonb().$type<Interruption>(),
  /** A drain, command or reboot is kept from the worker until then, while pollers drop its endpoints. */
  signalAt: time(),
  /** When it was last given a command to run, which spares other heartbeats a look at `execs`. */
  execOrderedAt: time(),

  /**
   * A stop, start or reboot that Vast has not accepted yet. `restart` is a stop with a start to follow, and turns into
   * `start_once_stopped` when that stop is accepted.
   */
  pendingOrder: text().$type<"start" | "stop" | "restart" | "start_once_stopped" | "reboot">(),
  orderSentAt: time(),
  /** Set from a start until the instance leaves `loading`. */
  starting: text().$type<"ordered" | "queued">(),

  killCode: text().$type<KillCode>(),
  killReason: text(),
  /** Tells apart failures that have the same kill code. Null where the code says it all. */
  failureCause: text(),
  killedAt: time(),
  teardown: text().$type<"pending" | "confirmed">(),
  destroyAcceptedAt: time(),
  goneAt: time(),

  /** Retry state of the Vast call that this row is waiting on. */
  attempts: integer().notNull().default(0),
  nextAttemptAt: time(),
  lastError: text(),
};

/** What the worker said, and what follows from it. `instances/reported.ts` writes these. */
const reported = {
  tokenUsed: boolean().notNull().default(false),
  bootId: text(),
  /** When it last registered a start. */
  bootedAt: time(),
  /** Null for the first script, and for a worker that reports without one. */
  scriptVersion: integer(),
  restarts: integer().notNull().default(0),
  restartsSince: time(),
  lastHeartbeatAt: time(),
  heartbeatGapMs: doublePrecision(),
  progress: doublePrecision(),
  fetchTrend: jsonb().$type<FetchTrend>(),
  vitals: jsonb().$type<Vitals>(),
  /** A `failed` that waits for the monitor's verdict. */
  failure: jsonb().$type<{ since: number; reason: string; cause: string }>(),
  benchRate: doublePrecision(),
  rateSuspect: boolean().notNull().default(false),
  measuredRate: doublePrecision(),
  degraded: boolean().notNull().default(false),
  output: jsonb().$type<OutputState>(),
  /** All the units that it has counted, over every restart. Null without a counter. */
  counted: doublePrecision(),
  /** When its counter or its progress last moved. */
  finishedAt: time(),
  /** The usual wait for its counter to rise. Null while that is unknown. */
  usualGapMs: doublePrecision(),
  /** When it first reached `running`. */
  provenAt: time(),
  tasksSucceeded: integer().notNull().default(0),
  tasksFailedInRow: integer().notNull().default(0),
  /** When it last took or ended one. */
  lastTaskAt: time(),
  taskSucceededAt: time(),
};

export const instances = pgTable("instances", { ...life, ...shown, ...intended, ...reported }, (table) => [
  index("instances_by_state").on(table.state),
  // Partial, so that it is no key. Setting keys of many rows can deadlock with an insert that refers to those rows.
  uniqueIndex("instances_by_runner").on(table.runnerId).where(sql`${table.runnerId} is not null`),
  index("instances_by_death").on(table.killedAt).where(sql`${table.killedAt} is not null`),
  index("instances_pending_teardown").on(table.id).where(sql`${table.teardown} = 'pending'`),
  index("instances_on_trial").on(table.workload).where(sql`${table.trial} is not null`),
  index("instances_pending_order").on(table.id).where(sql`${table.pendingOrder} is not null`),
]);
export type Instance = typeof instances.$inferSelect;
export type Rented = Instance & { vastId: number };
export type Shown = Pick<Instance, keyof typeof shown>;
export type Intended = Pick<Instance, keyof typeof intended>;
export type Reported = Pick<Instance, keyof typeof reported>;
export type NewInstance = typeof instances.$inferInsert;

/** Rentals on the account that no row of `instances` stands for. */
export const unmanaged = pgTable("unmanaged", {
  vastId: wideInteger().primaryKey(),
  listing: jsonb().$type<VastInstance>().notNull(),
  firstSeenAt: time().notNull(),
});
export type Unmanaged = typeof unmanaged.$inferSelect;
