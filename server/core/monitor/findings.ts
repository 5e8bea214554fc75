import { msBetween, SECOND } from "../../lib/clock";
import type { Ban, Instance, WarningCode } from "../../store/schema";
import type { KillCode } from "../../store/shapes/kill-codes";
import { DOWNLOAD_COLUMNS } from "../fleet/download";
import { SYMPTOM_COLUMNS } from "../fleet/faults";
import { KEPT_COLUMNS } from "../fleet/kept";
import { type End, LIMIT_COLUMNS } from "../fleet/limits";
import { NO_WORK_COLUMNS } from "../fleet/no-work";
import type { Knowledge } from "./knowledge";

/** The columns that a verdict can depend on. */
export const WATCHED_COLUMNS = [
  "version",
  "warning",
  "warningCode",
  "releasedAt",
  "vastId",
  "firstListedAt",
  "runnerId",
  "lastHeartbeatAt",
  "heartbeatGapMs",
  "restarts",
  "restartsSince",
  "orderSentAt",
  "starting",
  "selfStopSeconds",
  "linkTrouble",
  "pinned",
  "gpuUseSince",
  "counted",
  "usualGapMs",
  "scriptVersion",
  "command",
  "restartedAt",
  "revision",
  "lastError",
  ...KEPT_COLUMNS,
  ...DOWNLOAD_COLUMNS,
  ...LIMIT_COLUMNS,
  ...NO_WORK_COLUMNS,
  ...SYMPTOM_COLUMNS,
] as const;
export type Watched = Pick<Instance, (typeof WATCHED_COLUMNS)[number]>;

/** A time for which a worker is known to have done nothing. */
export interface Lull {
  since: Date;
  ms: number;
  /** What shows it. */
  sign: string;
}

export interface Circumstances {
  now: Date;
  graceMs: number;
  knowledge: Knowledge;
  bans: ReadonlyMap<number | null, Ban>;
  ends: ReadonlyMap<number, End>;
  lulls: ReadonlyMap<number, Lull>;
}

export type Finding =
  | { action: "kill"; code: KillCode; reason: string; cause?: string; end?: End }
  | { action: "drain"; reason: string; end: End }
  /** Something is wrong, but it is too early for a verdict. */
  | { action: "doubt"; reason: string; countsTowardsHold: boolean; code: WarningCode | null }
  | { action: "mark_stopped"; reason: string; byItself?: true }
  | { action: "cancel_start" | "stop_again" | "mark_running" | "restart_run" | "end_interruption"; reason: string };

export function kill(code: KillCode, reason: string, cause?: string): Finding {
  return { action: "kill", code, reason, cause };
}

export function doubt(reason: string, countsTowardsHold = true, code: WarningCode | null = null): Finding {
  return { action: "doubt", reason, countsTowardsHold, code };
}

/** How long a first heartbeat counts as fresh, at least, before the worker's rhythm is known. */
const FIRST_HEARTBEAT_FRESH_MS = 10 * SECOND;

export function hasFreshHeartbeat(
  { lastHeartbeatAt, heartbeatGapMs }: Watched,
  { now, graceMs }: Pick<Circumstances, "now" | "graceMs">,
): boolean {
  const freshMs = Math.max(graceMs, heartbeatGapMs === null ? FIRST_HEARTBEAT_FRESH_MS : 3 * heartbeatGapMs);
  return lastHeartbeatAt !== null && msBetween(lastHeartbeatAt, now) <= freshMs;
}
