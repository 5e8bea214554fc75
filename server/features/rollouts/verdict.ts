import { knowsAddress } from "../../core/fleet/endpoints";
import { faultOf, isReady } from "../../core/fleet/faults";
import { isOutdated } from "../../core/fleet/outdated";
import { JOB_VERDICTS } from "../../core/monitor/assess-interrupted";
import { isRollback } from "../../core/workloads/rollout-state";
import { latest, MINUTE, msBetween, SECOND } from "../../lib/clock";
import { spanInWords } from "../../lib/text";
import type { Rollout } from "../../store/schema";
import { KILL_KINDS, type KillCode } from "../../store/shapes/kill-codes";
import { CLEARLY_SLOWER, type Comparison, isSlower, type Miss, type Trial } from "../../store/shapes/rollouts";
import { IMAGE_FAULTS } from "../../vast/startup-errors";
import { ratePerHour, unitCost } from "../autopilot/scaler/words";
import { windowFor } from "../workers/output/meter";
import type { Row, Scene } from "./scene";
import { awaitsListing } from "./serving";
import { compare, hardwareOf, oldRates, slownessInWords } from "./speed";

/** A canary is watched for this share of the time that its boot took, so the watch adds little to the cost. */
const WATCH = { shareOfBoot: 0.25, leastMs: 10 * SECOND, mostMs: 10 * MINUTE };
/** Output is low while a job warms up, so it gets this many watches to rise. */
const WATCHES_TO_WARM_UP = 3;
const EVIDENCE_LIFE_MS = 2 * MINUTE;
/** Each would end the next new worker too. */
const LIMITS: readonly (KillCode | null)[] = ["idle", "time_limit", "spend_limit"];

export type Verdict =
  | { is: "pass"; comparison: Comparison | null }
  /** `certain`: no other machine would do better. */
  | ({ is: "miss"; reason: string; certain?: boolean; comparison?: Comparison } & Miss)
  /** It fails as it did before, on a revision that others have passed. */
  | { is: "excuse" }
  | { is: "watch"; readyAt: number | undefined }
  | null;

/** When it was last seen alive: by its script's heartbeat, or else in Vast's list. Null if that is too long ago. */
function lastSeen({ now, sweptAt }: Scene, { scriptVersion, lastHeartbeatAt, vastStatus }: Row): Date | null {
  const seenAt = scriptVersion !== null ? lastHeartbeatAt : vastStatus === "running" ? sweptAt : null;
  return seenAt && msBetween(seenAt, now) <= EVIDENCE_LIFE_MS ? seenAt : null;
}

const hasJustCrashed = ({ vitals }: Row) => Boolean(vitals?.exits?.status && vitals.exits.endings > 0);

const isSound = (row: Row) => isReady(row) && row.warning === null && !hasJustCrashed(row);

export const isSeenSound = (scene: Scene, row: Row) =>
  isSound(row) && !awaitsListing(scene, row) && lastSeen(scene, row) !== null;

/** Whether what it ran may have brought its kill about. */
export const diedOfItsJob = ({ killCode }: Pick<Row, "killCode">) =>
  killCode !== null && killCode !== "offline" && KILL_KINDS[killCode].failure === true;

export function missOfTheDead(row: Row, trial: Trial): NonNullable<Verdict> {
  const { killCode, killReason, failureCause, revision } = row;
  const miss = { is: "miss", reason: killReason ?? "It was killed" } as const;
  if (trial.role === "replacement") {
    const fault = diedOfItsJob(row) || LIMITS.includes(killCode);
    return { ...miss, fault, certain: IMAGE_FAULTS.includes(failureCause ?? "") };
  }
  // Each further try would cost another worker and its disk.
  const fault = revision === trial.to && diedOfItsJob(row);
  return { ...miss, fault, certain: fault };
}

/** The monitor would have killed it for its silence, so no order in a heartbeat's reply will reach it. */
export const isDeaf = ({ state, warningCode, lastHeartbeatAt }: Row) =>
  warningCode === "silent" || (lastHeartbeatAt === null && warningCode === `${state}_deadline`);

function troubleOf(scene: Scene, row: Row): string | null {
  const { warning, warningCode, idleSince, state, stateSince, deadlines } = row;
  const fault = faultOf(row)?.reason ?? (JOB_VERDICTS.includes(warningCode) ? warning : null);
  if (fault) return fault;
  const othersWork = scene.rows.some((other) => isOutdated(other) && isReady(other) && !other.idleSince);
  if (idleSince && othersWork && scene.situation.outputCounts)
    return "It is idle, while workers on the old revision work";
  const seenAt = lastSeen(scene, row);
  const allowedMs = deadlines.bench_done * SECOND;
  const isOverdue = state === "running" && seenAt && msBetween(stateSince, seenAt) > allowedMs;
  if (!isOverdue || (isReady(row) && !hasJustCrashed(row))) return null;
  return `It is not running steadily after ${spanInWords(allowedMs)}`;
}

/** On a sound worker that pollers have not been told of. Null while its host may yet open a port. */
function missOfTheUnlisted({ sweptAt }: Scene, row: Row): Verdict {
  // Vast's word is stored when it changes, so one listing without ports does not decide on a worker that has served.
  const since = latest(row.stateSince, row.trial?.readyAt && row.publicAddress?.askedAt);
  const isOverdue = sweptAt && msBetween(since, sweptAt) > row.deadlines.bench_done * SECOND;
  if (!isOverdue || row.command || !knowsAddress(row)) return null;
  const reason = "Vast shows no public address for its ports. A filter with direct_port_count avoids such hosts";
  return { is: "miss", fault: true, reason };
}

function canaryWatchMs({ provenAt, createSentAt, createdAt }: Row): number {
  const bootMs = provenAt ? msBetween(createSentAt ?? createdAt, provenAt) : 0;
  return Math.min(WATCH.mostMs, Math.max(WATCH.leastMs, WATCH.shareOfBoot * bootMs));
}

/** With no like hardware to go by, it is set against the worker that it is to replace. */
function missOnOtherHardware({ rows, situation }: Scene, row: Row, trial: Trial): Verdict {
  const old = trial.role === "replacement" ? rows.find(({ id }) => id === trial.of) : undefined;
  const rate = row.benchRate;
  if (!old?.benchRate || !rate || rate >= CLEARLY_SLOWER * old.benchRate) return null;
  const [cost, oldCost] = [row.dphTotal / rate, old.dphTotal / old.benchRate];
  const fault = CLEARLY_SLOWER * cost > oldCost;
  // A smaller machine does no harm if the scaler makes up the rest.
  if (!fault && situation.policy.mode === "auto") return null;
  const made = `${ratePerHour(old.benchRate)} at ${unitCost(oldCost)}`;
  const reason = `It is slower: this ${hardwareOf(row)} makes ${ratePerHour(rate)} at ${unitCost(cost)}, and instance ${old.id} makes ${made}`;
  return { is: "miss", reason, fault };
}

export const hasCanary = (rollout: Rollout) => rollout.passed === 0 && !isRollback(rollout);
const judgesSpeed = (rollout: Rollout) => !rollout.allowSlower && !isRollback(rollout);

/** On a live worker that runs the new revision. Null while it is too early to say. Pure. */
export function verdictOn(scene: Scene, rollout: Rollout, row: Row, trial: Trial): Verdict {
  // The same machine worked a moment ago.
  const blame = { is: "miss", fault: true, certain: trial.role === "update" } as const;
  const trouble = troubleOf(scene, row);
  if (trouble && trial.role === "update" && trial.wasFailing && rollout.passed > 0) return { is: "excuse" };
  if (trouble) return { ...blame, reason: trouble };

  const old = oldRates(scene, row, trial);
  const benchmark = compare("benchmark", row, old);
  if (judgesSpeed(rollout)) {
    if (isSlower(benchmark)) return { ...blame, reason: slownessInWords(benchmark), comparison: benchmark };
    const miss = benchmark ? null : missOnOtherHardware(scene, row, trial);
    if (miss) return miss;
  }

  const { readyAt } = trial;
  if (!isSound(row)) return readyAt === undefined ? null : { is: "watch", readyAt: undefined };
  if (awaitsListing(scene, row)) return missOfTheUnlisted(scene, row);
  if (readyAt === undefined) return { is: "watch", readyAt: scene.now.getTime() };
  const watchedMs = (lastSeen(scene, row)?.getTime() ?? 0) - readyAt;
  const usualWatchMs = hasCanary(rollout) ? canaryWatchMs(row) : 0;
  if (watchedMs <= (rollout.watchMinutes === null ? usualWatchMs : rollout.watchMinutes * MINUTE)) return null;

  // One window for its counter to appear, and one to measure it.
  const isOverdue = watchedMs >= 2 * windowFor(row.benchRate ?? old.measuredRate) + MINUTE;
  const output = compare("output", { ...row, measuredRate: row.measuredRate ?? (isOverdue ? 0 : null) }, old);
  if (hasCanary(rollout) && judgesSpeed(rollout) && old.measuredRate) {
    if (!output) return null;
    if (isSlower(output)) {
      const isWarm = watchedMs >= WATCHES_TO_WARM_UP * usualWatchMs;
      return isWarm ? { ...blame, reason: slownessInWords(output), comparison: output } : null;
    }
  }
  return { is: "pass", comparison: (hasCanary(rollout) && output) || benchmark };
}
