import { MINUTE, msBetween } from "../../lib/clock";
import { inSentences, spanInWords } from "../../lib/text";
import { scriptCan } from "../../store/shapes/abilities";
import { whyHopeless } from "../fleet/download";
import { type Fault, faultOf } from "../fleet/faults";
import { type Circumstances, doubt, type Finding, hasFreshHeartbeat, kill, type Watched } from "./findings";
import { deadlinesApply } from "./knowledge";

/** Half an hour or so, so that a short outage of something the job needs does not cost the worker. */
const CRASHES_ALLOWED = 30;
const LOOP_MINUTES_ALLOWED = 30;
/** A check that fails again sooner than this after a restart was not helped by it. */
const RESTART_HELPS_FOR_MS = 30 * MINUTE;
const COMMAND_LIFE_MS = 5 * MINUTE;

/** What the operator's limits call for. They are no verdicts, and apply whatever else is known. */
export function assessLimits(row: Watched, { now, ends, lulls }: Circumstances): Finding | null {
  const end = ends.get(row.id);
  if (end && now >= end.at) return { action: "kill", code: end.code, reason: `It reached ${end.limit}`, end };

  const lull = lulls.get(row.id);
  const { idleMinutes } = row.limits;
  const isReprieved = row.reprieveUntil !== null && now < row.reprieveUntil;
  if (lull && idleMinutes !== null && lull.ms >= idleMinutes * MINUTE && !isReprieved) {
    const reason = `It did no work for ${spanInWords(lull.ms)}, and its idle limit is ${spanInWords(idleMinutes * MINUTE)}: ${lull.sign}`;
    const fault = faultOf(row);
    return kill("idle", fault ? inSentences(reason, fault.reason) : reason);
  }

  if (!end || now < end.drainAt || row.state !== "running") return null;
  return { action: "drain", reason: `It reaches ${end.limit} in ${spanInWords(msBetween(now, end.at))}`, end };
}

/** Each verdict is a doubt for the grace period first, so that a mass failure shows before any is killed. */
export function assessFault(row: Watched, circumstances: Circumstances): Finding | null {
  const fault = faultOf(row);
  if (!fault || row.state === "draining") return null;
  const { code, reason, cause, since } = fault;
  const { now, graceMs } = circumstances;
  const waiting = doubt(reason, true, code);
  const verdict = msBetween(since, now) >= graceMs ? kill(code, reason, cause) : waiting;
  if (code === "worker_failed") return verdict;
  // What it said before the manager was away may be over.
  if (!hasFreshHeartbeat(row, circumstances)) return waiting;
  if (code === "unhealthy") return assessHealth(row, fault, now, verdict) ?? waiting;
  return hasCrashedEnough(row, msBetween(since, now)) ? verdict : waiting;
}

/** A run that uses the GPU before each crash never looks idle, so the idle limit applies here too. */
function hasCrashedEnough({ vitals, limits }: Watched, loopMs: number): boolean {
  if (!vitals?.exits || vitals.exits.status === 0) return false;
  const allowedMinutes = Math.min(LOOP_MINUTES_ALLOWED, limits.idleMinutes ?? LOOP_MINUTES_ALLOWED);
  return vitals.exits.crashes >= CRASHES_ALLOWED || loopMs >= allowedMinutes * MINUTE;
}

/** Null while a restart is under way. */
function assessHealth(row: Watched, { reason, since }: Fault, now: Date, verdict: Finding): Finding | null {
  const { restartedAt, command, vitals } = row;
  if (vitals?.health !== "failing") return null;
  if (!scriptCan(row, "restart")) return verdict;
  if (!restartedAt || msBetween(restartedAt, since) >= RESTART_HELPS_FOR_MS) {
    return { action: "restart_run", reason: inSentences(reason, "Its run is being restarted") };
  }
  if (command && now.getTime() - command.id < COMMAND_LIFE_MS) return null;
  return { ...verdict, reason: inSentences(reason, "A restart of its run did not help") };
}

export function assessDownload(row: Watched, circumstances: Circumstances): Finding | null {
  if (!deadlinesApply(circumstances.knowledge) || !hasFreshHeartbeat(row, circumstances)) return null;
  const reason = whyHopeless(row, circumstances.now);
  return reason ? kill("slow_download", reason) : null;
}
