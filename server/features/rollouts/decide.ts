import { faultOf, isReady } from "../../core/fleet/faults";
import { isLeftAlone, isOutdated } from "../../core/fleet/outdated";
import { canReboot } from "../../core/fleet/rebootable";
import { distance } from "../../core/workloads/spec";
import { instancesInWords, plural } from "../../lib/text";
import type { Rollout, Spec } from "../../store/schema";
import { scriptCan } from "../../store/shapes/abilities";
import { isUnderWay, type Replacement, type Trial, type Update } from "../../store/shapes/rollouts";
import { BENCHMARK_ERROR, isBooting, meets, remainingWithout } from "../autopilot/scaler/capacity";
import type { Row, Scene } from "./scene";
import { hasCanary, isSeenSound, missOfTheDead, type Verdict, verdictOn } from "./verdict";

const MOST_ORDERS = 3;

export type Step =
  | { do: "judge"; row: Row; trial: Trial; verdict: NonNullable<Verdict> }
  /** The rollout has no more say over it. */
  | { do: "release"; row: Row }
  /** A replacement goes, or an update is undone. */
  | { do: "withdraw"; row: Row; trial: Trial; reason: string }
  | { do: "hand_over"; row: Row; old: Row }
  | { do: "update"; row: Row; trial: Update }
  | { do: "rent"; old: Row; rollout: Rollout }
  | { do: "stop"; reason: string; failed: Row[] }
  | { do: "finish"; reason: string }
  | { do: "wait"; obstacle: string | null };

const isInService = ({ state }: Row) => state !== "killed" && state !== "stopped" && state !== "draining";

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
  if (isOutdated(row)) return withdraw("Its rollout has ended");
  return isSeenSound(scene, row) && !awaitsCapacity(scene, row, old) ? { do: "hand_over", row, old } : null;
}

function stepOfUpdate(scene: Scene, rollout: Rollout | undefined, row: Row, trial: Update): Step | null {
  if (!rollout && !trial.undoing) return { do: "withdraw", row, trial, reason: "Its rollout has ended" };
  if (row.interruption) return null;
  if (row.revision === trial.to) {
    if (rollout && !trial.undoing) return judged(scene, rollout, row, trial);
    return row.state === "running" ? { do: "release", row } : null;
  }
  // It fetches its job between its register and its next heartbeat.
  if (trial.orders > 0 && row.lastHeartbeatAt === null && row.state !== "running") return null;
  if (trial.orders < MOST_ORDERS) return { do: "update", row, trial };
  if (trial.undoing) return { do: "release", row };
  const reason = `Its worker did not fetch the new commands, though it was restarted ${MOST_ORDERS} times`;
  return { do: "judge", row, trial, verdict: { is: "miss", reason, fault: true } };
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

/** A fault can take longer to show than a worker is watched. */
function lateFailure({ rows }: Scene, { revision, startedAt }: Rollout): Step | null {
  const newcomers = rows.filter((row) => row.revision === revision && row.provenAt && row.stateSince >= startedAt);
  const passed = newcomers.filter(({ trial }) => !trial || (trial.role === "replacement" && trial.passed));
  const failed = passed.filter((row) => row.state === "killed" || faultOf(row));
  const last = failed.at(-1);
  if (!last || failed.length < passed.length / 2) return null;
  const why = faultOf(last)?.reason ?? last.killReason;
  return {
    do: "stop",
    failed,
    reason: `${failed.length} of ${plural(passed.length, "new worker")} failed after passing. Instance ${last.id}: ${why}`,
  };
}

const measuresAnew = (one: Spec, other: Spec) =>
  (["setup", "benchmark"] as const).some((name) => one.commands[name]?.trim() !== other.commands[name]?.trim());

/** Null for one that is about to fetch the new commands anyway, or should finish its download first. */
function stepOfOutdated({ specs, workload }: Scene, rollout: Rollout, row: Row): Step | null {
  const spec = specs.get(row.revision ?? 0);
  if (!spec || row.revision === null || distance(spec, workload) === "container")
    return { do: "rent", old: row, rollout };
  const remeasure = measuresAnew(spec, workload);
  const isDue = row.state === "running" || (remeasure && row.lastHeartbeatAt !== null);
  if (!isDue || row.interruption || !(scriptCan(row, "update") || canReboot(row))) return null;
  const before = { benchRate: row.benchRate, measuredRate: row.degraded ? null : row.measuredRate };
  const revisions = { from: row.revision, to: rollout.revision };
  return {
    do: "update",
    row,
    trial: { role: "update", rollout: rollout.id, ...revisions, remeasure, before, orders: 0 },
  };
}

function summary({ passed }: Rollout, left: Row[]): string {
  const moved = `${plural(passed, "worker")} moved to it.`;
  if (left.length === 0) return moved;
  return `${moved} Left as ${left.length === 1 ? "it was" : "they were"}, being pinned or stopped: ${instancesInWords(left)}.`;
}

function obstacleOf({ rows, situation }: Scene): string | null {
  const waiting = rows.find((row) => row.trial?.role === "replacement" && row.trial.passed && isReady(row));
  if (!waiting || situation.workers.some(isBooting)) return null;
  return `Instance ${waiting.id} is slower than the worker that it replaces, which stays until the autopilot has rented enough to keep the target.`;
}

/** The next thing to do for a workload. Pure. */
export function decide(scene: Scene): Step {
  const { rollout, rows } = scene;
  for (const row of rows) {
    const step = row.trial && stepOfTrial(scene, row, row.trial);
    if (step) return step;
  }
  if (!rollout || !isUnderWay(rollout.state)) return { do: "wait", obstacle: null };
  const failure = lateFailure(scene, rollout);
  if (failure) return failure;

  const trials = rows.flatMap(({ trial }) => trial ?? []);
  const beingReplaced = new Set(trials.flatMap((trial) => (trial.role === "replacement" ? trial.of : [])));
  const outdated = rows.filter((row) => isOutdated(row) && !row.trial && !beingReplaced.has(row.id));
  const busy = trials.length + outdated.filter(({ state }) => state === "draining").length;
  const due = outdated.filter((row) => isInService(row) && !isLeftAlone(row));
  if (busy + due.length === 0) return { do: "finish", reason: summary(rollout, outdated) };
  if (rollout.state === "paused") return { do: "wait", obstacle: null };

  if (busy < (hasCanary(rollout) ? 1 : rollout.surge)) {
    // Those that do no work have the least to lose.
    for (const row of due.toSorted((a, b) => Number(isReady(a)) - Number(isReady(b)))) {
      const step = stepOfOutdated(scene, rollout, row);
      if (step) return step;
    }
  }
  return { do: "wait", obstacle: obstacleOf(scene) };
}
