import { faultOf, isReady } from "../../core/fleet/faults";
import { isLeftAlone, isOutdated } from "../../core/fleet/outdated";
import { canReboot } from "../../core/fleet/rebootable";
import { isInService, isOnTrial } from "../../core/fleet/trial";
import { isRollback } from "../../core/workloads/rollout-state";
import { distance } from "../../core/workloads/spec";
import { instancesInWords, plural } from "../../lib/text";
import type { Rollout, Spec } from "../../store/schema";
import { scriptCan } from "../../store/shapes/abilities";
import { isUnderWay, type Replacement, type Trial, type Update } from "../../store/shapes/rollouts";
import { BENCHMARK_ERROR, isBooting, meets, remainingWithout } from "../autopilot/scaler/capacity";
import type { Row, Scene } from "./scene";
import { isLastServing } from "./serving";
import { diedOfItsJob, hasCanary, isDeaf, isSeenSound, missOfTheDead, type Verdict, verdictOn } from "./verdict";

const MOST_ORDERS = 3;

export type Step =
  | { do: "judge"; row: Row; trial: Trial; verdict: NonNullable<Verdict> }
  /** The rollout has no more say over it. */
  | { do: "release"; row: Row }
  /** A replacement goes, or an update is undone. */
  | { do: "withdraw"; row: Row; trial: Trial; reason: string }
  | { do: "hand_over"; row: Row; old: Row }
  | { do: "update"; row: Row; trial: Update; reboot: boolean }
  /** `optional`: it could be updated in place, but nothing would serve meanwhile. */
  | { do: "rent"; old: Row; rollout: Rollout; optional?: true }
  | { do: "stop"; reason: string; failed: Row[]; undo: [Row, Update][] }
  | { do: "finish"; reason: string }
  | { do: "wait"; obstacle: string | null };

/** Whether the scaler would fall short of its target without the old worker, and is going to make that up. */
function awaitsCapacity({ situation }: Scene, row: Row, old: Row): boolean {
  const { policy, grow, need, workers } = situation;
  const [newcomer, leaver] = [row, old].map(({ id }) => workers.find((worker) => worker.id === id));
  if (policy.mode !== "auto" || !grow || old.state !== "running" || !newcomer?.rate || !leaver?.rate) return false;
  return newcomer.rate < (1 - BENCHMARK_ERROR) * leaver.rate && !meets(remainingWithout(workers, leaver), need);
}

function judged(scene: Scene, rollout: Rollout, row: Row, trial: Trial): Step | null {
  const verdict = verdictOn(scene, rollout, row, trial);
  return verdict && { do: "judge", row, trial, verdict };
}

function stepOfReplacement(scene: Scene, rollout: Rollout | undefined, row: Row, trial: Replacement): Step | null {
  const old = scene.rows.find((other) => other.id === trial.of && isInService(other));
  const withdraw = (reason: string): Step => ({ do: "withdraw", row, trial, reason });
  if (old && !isOutdated(old)) return withdraw(`Instance ${old.id} is no longer outdated, so it needs no replacement`);
  if (old?.pinned) return withdraw(`Instance ${old.id} is pinned, so it needs no replacement`);
  if (!trial.passed) return rollout ? judged(scene, rollout, row, trial) : withdraw("Its rollout has ended");
  if (!old) return { do: "release", row };
  if (!rollout) return withdraw("Its rollout has ended");
  return isSeenSound(scene, row) && !awaitsCapacity(scene, row, old) ? { do: "hand_over", row, old } : null;
}

function stepOfUpdate(scene: Scene, rollout: Rollout | undefined, row: Row, trial: Update): Step | null {
  if (!rollout && !trial.undoing) return { do: "withdraw", row, trial, reason: "Its rollout has ended" };
  if (row.interruption || row.linkTrouble) return null;
  if (row.revision === trial.to) {
    if (rollout && !trial.undoing) return judged(scene, rollout, row, trial);
    return row.state === "running" ? { do: "release", row } : null;
  }
  const isSilent = isDeaf(row);
  // It fetches its job between its register and its next heartbeat.
  if (trial.orders > 0 && row.lastHeartbeatAt === null && row.state !== "running" && !isSilent) return null;
  if (isSilent ? !trial.rebooted : trial.orders < MOST_ORDERS) {
    const reboot = isSilent || !scriptCan(row, "update");
    return { do: "update", row, trial: { ...trial, rebooted: isSilent }, reboot };
  }
  if (trial.undoing) return { do: "release", row };
  const reason = "Its worker did not fetch the new commands, though it was restarted";
  return { do: "judge", row, trial, verdict: { is: "miss", reason, fault: !isSilent } };
}

function stepOfTrial(scene: Scene, row: Row, trial: Trial): Step | null {
  const { rollout: latest } = scene;
  const rollout = latest?.id === trial.rollout && isUnderWay(latest.state) ? latest : undefined;
  const isUndecided = rollout && !(trial.role === "replacement" ? trial.passed : trial.undoing);
  if (row.state === "killed" && isUndecided) return { do: "judge", row, trial, verdict: missOfTheDead(row, trial) };
  // A drain ends in a kill, whose code says whose fault it was.
  if (row.state === "draining" && isUndecided) return null;
  if (!isInService(row)) return { do: "release", row };
  return trial.role === "replacement"
    ? stepOfReplacement(scene, rollout, row, trial)
    : stepOfUpdate(scene, rollout, row, trial);
}

const measuresAnew = (one: Spec, other: Spec) =>
  (["setup", "benchmark"] as const).some((name) => one.commands[name]?.trim() !== other.commands[name]?.trim());

/** Null if it takes a new rental to go from the one revision to the other. */
function updateBetween({ specs }: Scene, { id }: Rollout, row: Row, from: number, to: number): Update | null {
  const [before, after] = [specs.get(from), specs.get(to)];
  if (!before || !after || distance(before, after) === "container") return null;
  return {
    ...{ role: "update", rollout: id, from, to, orders: 0 },
    remeasure: measuresAnew(before, after),
    before: { benchRate: row.benchRate, measuredRate: row.degraded ? null : row.measuredRate },
    wasFailing: faultOf(row) !== null,
  };
}

/** A fault can take longer to show than a worker is watched. */
function lateFailure(scene: Scene, rollout: Rollout): Step | null {
  const { revision, from, startedAt, avoided } = rollout;
  const passed = scene.rows
    .filter((row) => row.revision === revision && row.provenAt && row.stateSince >= startedAt)
    .filter((row) => !isOnTrial(row) && !avoided.includes(row.machineId ?? 0))
    .filter((row) => row.state !== "killed" || row.stateCause === "no_work" || diedOfItsJob(row));
  const failed = passed.filter((row) => row.state === "killed" || faultOf(row));
  const last = failed.at(-1);
  if (!last || failed.length < passed.length / 2) return null;
  const why = faultOf(last)?.reason ?? last.killReason;
  const undo = failed.flatMap((row): [Row, Update][] => {
    const canGoBack = isInService(row) && !row.pinned && !isRollback(rollout);
    const update = canGoBack && updateBetween(scene, rollout, row, from, revision);
    return update ? [[row, update]] : [];
  });
  const reason = `${failed.length} of ${plural(passed.length, "new worker")} failed after passing. Instance ${last.id}: ${why}`;
  return { do: "stop", reason, failed, undo };
}

/** Null for one that is about to fetch the new commands anyway, should finish its download first, or cannot be told. */
function stepOfOutdated(scene: Scene, rollout: Rollout, row: Row, canRent: boolean): Step | null {
  const trial = updateBetween(scene, rollout, row, row.revision ?? 0, rollout.revision);
  if (!trial) return { do: "rent", old: row, rollout };
  const isDue = row.state === "running" || (trial.remeasure && row.lastHeartbeatAt !== null);
  const reboot = !scriptCan(row, "update");
  if (!isDue || row.interruption || row.linkTrouble || isDeaf(row) || (reboot && !canReboot(row))) return null;
  if (isLastServing(scene, row)) {
    // One that is on trial is about to serve.
    if (scene.rows.some((other) => other.trial)) return null;
    if (canRent) return { do: "rent", old: row, rollout, optional: true };
  }
  return { do: "update", row, trial, reboot };
}

function summary({ passed }: Rollout, left: Row[]): string {
  const moved = `${plural(passed, "worker")} moved to it.`;
  if (left.length === 0) return moved;
  return `${moved} Left as ${left.length === 1 ? "it was" : "they were"}, being pinned or stopped: ${instancesInWords(left)}.`;
}

function obstacleOf({ rows, situation }: Scene): string | null {
  const waiting = rows.find((row) => row.trial?.role === "replacement" && row.trial.passed && isReady(row));
  if (!waiting || situation.workers.some(isBooting)) return null;
  return `Instance ${waiting.id} is slower than the worker that it replaces, which stays until the autopilot has rented enough to keep the target. It has nothing on the way: see whether a limit or cap holds it back, or drain the old worker yourself.`;
}

/** The next thing to do for a workload. Without `canRent`, no rental is `optional`. Pure. */
export function decide(scene: Scene, canRent = true): Step {
  const { rollout, rows } = scene;
  // First, so that no further old worker is given up for a revision that fails.
  const failure = rollout && isUnderWay(rollout.state) && lateFailure(scene, rollout);
  if (failure) return failure;
  for (const row of rows) {
    const step = row.trial && stepOfTrial(scene, row, row.trial);
    if (step) return step;
  }
  if (!rollout || !isUnderWay(rollout.state)) return { do: "wait", obstacle: null };

  const trials = rows.flatMap(({ trial }) => trial ?? []);
  const beingReplaced = new Set(trials.flatMap((trial) => (trial.role === "replacement" ? trial.of : [])));
  const outdated = rows.filter((row) => isOutdated(row) && !row.trial && !beingReplaced.has(row.id));
  const busy = trials.length + outdated.filter(({ state }) => state === "draining").length;
  const due = outdated.filter((row) => isInService(row) && !isLeftAlone(row));
  if (busy + due.length === 0) {
    if (!hasCanary(rollout) || !rollout.misses.some(({ fault }) => fault))
      return { do: "finish", reason: summary(rollout, outdated) };
    return { do: "stop", reason: "Its canary failed, and no outdated worker is left.", failed: [], undo: [] };
  }
  if (rollout.state === "paused") return { do: "wait", obstacle: null };

  if (busy < (hasCanary(rollout) ? 1 : rollout.surge)) {
    // Only a sound canary shows what the revision does. After it, those that do no work have the least to lose.
    const isLater = (row: Row) => Number(isReady(row) !== hasCanary(rollout));
    for (const row of due.toSorted((a, b) => isLater(a) - isLater(b))) {
      const step = stepOfOutdated(scene, rollout, row, canRent);
      if (step) return step;
    }
  }
  return { do: "wait", obstacle: obstacleOf(scene) };
}
