import { beginDrain } from "../../core/fleet/drain";
import { faultOf } from "../../core/fleet/faults";
import { kill } from "../../core/fleet/kill";
import { signalTime, withWait } from "../../core/fleet/unlist";
import { forgiveFailures } from "../../core/market/host-results";
import { endRollout, logRollout, setFallback, updateRollout } from "../../core/workloads/rollout-state";
import { inSentences } from "../../lib/text";
import { appendEvent, clearCondition, ROLLOUT, raiseCondition, type Store } from "../../store";
import { getInstance, orderReboot, orderUpdate, setTrial } from "../../store/instances";
import type { Rollout } from "../../store/schema";
import { type Trial, type Update, undoOf } from "../../store/shapes/rollouts";
import type { Step } from "./decide";
import type { Row, Scene } from "./scene";
import { isLastServing } from "./serving";
import type { Verdict } from "./verdict";

/** Some hosts fail whatever they run, so one new worker proves nothing. Once one has passed, it takes more. */
const FAULTS_THAT_STOP = { canary: 2, later: 3 };
/** Of any kind, since each may have cost money. */
const MISSES_THAT_STOP = 10;

const note = (locked: Store, { id }: Row, reason: string) =>
  appendEvent(locked, ROLLOUT, { type: "note", instanceId: id, reason });

/** One that works may finish what it has. */
async function remove(locked: Store, { id }: Row, reason: string): Promise<void> {
  const instance = await getInstance(locked.db, id);
  if (instance.state === "running" && !faultOf(instance)) await beginDrain(locked, instance, ROLLOUT, reason);
  else await kill(locked, instance, { actor: ROLLOUT, code: "ordered", reason });
}

async function withdraw(locked: Store, row: Row, trial: Trial, reason: string): Promise<void> {
  if (trial.role === "update" && row.state !== "killed") {
    await setTrial(locked.db, row.id, undoOf(trial));
    return note(locked, row, inSentences(reason, `It goes back to revision ${trial.from}`));
  }
  // While the trial is still on the row, so that its host is not blamed.
  if (row.state !== "killed" && !row.pinned) await remove(locked, row, reason);
  await setTrial(locked.db, row.id, null);
}

async function update(locked: Store, row: Row, trial: Update, reboot: boolean): Promise<void> {
  await setTrial(locked.db, row.id, { ...trial, orders: trial.orders + 1 });
  const signalAt = await signalTime(locked, await getInstance(locked.db, row.id));
  if (reboot) await orderReboot(locked, row.id, signalAt);
  else await orderUpdate(locked, row.id, row.deadlines.draining, signalAt);
  const how = reboot
    ? "Its worker cannot be told to update, so it is rebooted"
    : "It finishes its work, and starts over";
  await note(locked, row, withWait(`${how} with the commands of revision ${trial.to}`, signalAt, locked));
}

const avoiding = ({ avoided }: Rollout, { machineId }: Row) => (machineId === null ? avoided : [...avoided, machineId]);

async function excuse(locked: Store, rollout: Rollout, row: Row): Promise<void> {
  await updateRollout(locked.db, rollout, { avoided: avoiding(rollout, row) });
  await setTrial(locked.db, row.id, null);
  await note(locked, row, `It fails on revision ${rollout.revision} as it did before, so the rollout goes on`);
}

async function pass(locked: Store, rollout: Rollout, row: Row, trial: Trial, verdict: Verdict & { is: "pass" }) {
  const comparison = rollout.passed === 0 ? verdict.comparison : (rollout.comparison ?? verdict.comparison);
  await updateRollout(locked.db, rollout, { passed: rollout.passed + 1, misses: [], comparison });
  await setFallback(locked.db, rollout.workload, null);
  await setTrial(locked.db, row.id, trial.role === "replacement" ? { ...trial, passed: true } : null);
  await note(locked, row, `It has passed on revision ${rollout.revision}`);
}

async function miss(locked: Store, rollout: Rollout, row: Row, trial: Trial, verdict: Verdict & { is: "miss" }) {
  const { reason, fault, certain, comparison = rollout.comparison } = verdict;
  const misses = [...rollout.misses, { fault }];
  await updateRollout(locked.db, rollout, { misses, avoided: avoiding(rollout, row), comparison });
  await withdraw(locked, row, trial, inSentences(`It did not pass on revision ${rollout.revision}`, reason));

  const faults = misses.filter((each) => each.fault).length;
  const isCommon = faults >= FAULTS_THAT_STOP[rollout.passed === 0 ? "canary" : "later"];
  if (!certain && !isCommon && misses.length < MISSES_THAT_STOP) return;
  const count = isCommon ? faults : misses.length;
  const which = certain
    ? `Instance ${row.id}`
    : `${count} new workers in a row did not pass. The last was instance ${row.id}`;
  await endRollout(locked, ROLLOUT, rollout.workload, "stopped", `${which}: ${reason}`);
}

/** Says why a rollout cannot go on, or takes that back. */
export async function noteObstacle(locked: Store, rollout: Rollout, reason: string | null): Promise<void> {
  const { workload, revision } = rollout;
  await updateRollout(locked.db, rollout, { reason });
  const message = reason && `The rollout of revision ${revision} of ${workload} waits. ${reason}`;
  if (message && !rollout.reason) await logRollout(locked, ROLLOUT, rollout, "waiting", message);
  const subject = { kind: "rollout_blocked", workload } as const;
  await (message ? raiseCondition(locked, { ...subject, message }) : clearCondition(locked, subject));
}

/** Saves a step, in the transaction that decided on it. */
export async function carryOut(locked: Store, scene: Scene, step: Step): Promise<void> {
  const { workload, rollout } = scene;
  switch (step.do) {
    case "judge": {
      const { row, trial, verdict } = step;
      if (verdict.is === "watch") await setTrial(locked.db, row.id, { ...trial, readyAt: verdict.readyAt });
      else if (rollout && verdict.is === "pass") await pass(locked, rollout, row, trial, verdict);
      else if (rollout && verdict.is === "miss") await miss(locked, rollout, row, trial, verdict);
      else if (rollout) await excuse(locked, rollout, row);
      return;
    }
    case "release":
      return void (await setTrial(locked.db, step.row.id, null));
    case "withdraw":
      return withdraw(locked, step.row, step.trial, step.reason);
    case "hand_over":
      await remove(locked, step.old, `Replaced by instance ${step.row.id}, on revision ${step.row.revision}`);
      return void (await setTrial(locked.db, step.row.id, null));
    case "update":
      if (isLastServing(scene, step.row)) await note(locked, step.row, "No other worker serves while it is updated");
      return update(locked, step.row, step.trial, step.reboot);
    case "stop":
      await forgiveFailures(locked.db, step.failed);
      for (const [row, update] of step.undo) await withdraw(locked, row, update, "It failed after passing");
      return endRollout(locked, ROLLOUT, workload.name, "stopped", step.reason);
    case "finish":
      return endRollout(locked, ROLLOUT, workload.name, "done", step.reason);
  }
}
