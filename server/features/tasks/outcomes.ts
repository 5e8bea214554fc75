import { SECOND } from "../../lib/clock";
import { spanInWords } from "../../lib/text";
import type { Attempt, TaskState } from "../../store/shapes/tasks";
import { elapsedOf } from "../autopilot/demand/backlog";
import type { Ending, Status } from "./moves";

/** A task that may have taken down this many workers is failed, unless it has more attempts than that. */
export const FEWEST_STRIKES = 3;
/** Of any kind, such as being outbid. A task that never gets the time that it needs must not bill for ever. */
export const MOST_LOSSES = 20;
const HISTORY_KEPT = 50;

export type Outcome =
  | { is: "exited"; exitCode: number; seconds: number }
  | { is: "timed_out"; exitCode?: number; seconds?: number }
  /** `blameless`: nothing that a task does could have brought it about. */
  | { is: "lost"; reason: string; blameless: boolean }
  | { is: "cancelled"; reason: string };

type Verdict = Partial<Status> & { state: TaskState; outcome: Attempt["outcome"] };

function verdictOn(task: Status, outcome: Outcome): Verdict {
  if (outcome.is === "cancelled") return { outcome: "cancelled", state: "cancelled", reason: outcome.reason };
  if (outcome.is === "lost") {
    const [losses, strikes] = [task.losses + 1, task.strikes + Number(!outcome.blameless)];
    const isOver = strikes >= Math.max(FEWEST_STRIKES, task.maxAttempts) || losses >= MOST_LOSSES;
    const reason = isOver ? `It was lost ${losses} times. The last: ${outcome.reason}` : outcome.reason;
    return { outcome: "lost", state: isOver ? "failed" : "queued", losses, strikes, reason };
  }
  if (outcome.is === "exited" && outcome.exitCode === 0)
    return { outcome: "succeeded", state: "succeeded", reason: null };
  const failures = task.failures + 1;
  const state = failures < task.maxAttempts ? "queued" : "failed";
  if (outcome.is === "exited")
    return { outcome: "failed", state, failures, reason: `It exited with status ${outcome.exitCode}` };
  const reason = `It ran past its timeout of ${spanInWords(task.timeoutSeconds * SECOND)}`;
  return { outcome: "timed_out", state, failures, reason };
}

export const costOf = ({ dph }: Status, seconds: number) => ((dph ?? 0) * seconds) / 3600;

/** A running task as it is once its attempt has ended. Pure. */
export function endAttempt(task: Status, how: Outcome, machineId: number | null, at: Date): Ending {
  const { outcome, ...verdict } = verdictOn(task, how);
  const exitCode = ("exitCode" in how ? how.exitCode : null) ?? null;
  const claimed = "seconds" in how ? how.seconds : undefined;
  // The worker's own figure leaves out the time that a result waited for the manager, and may be a lie.
  const held = elapsedOf(task, at);
  const seconds = Math.min(held, claimed ?? held);
  const cost = costOf(task, seconds);
  const { attempts: attempt, batchId, failedOn } = task;
  const entry = { attempt, instanceId: task.instanceId ?? 0, machineId, outcome, exitCode, seconds, cost };
  const wentBadly = machineId !== null && outcome !== "succeeded" && outcome !== "cancelled";
  return {
    task: {
      ...{ ...task, ...verdict, exitCode, seconds, endedAt: at, cost: task.cost + cost },
      failedOn: wentBadly ? [...new Set([...(failedOn ?? []), machineId])] : failedOn,
      history: [...(task.history ?? []), { ...entry, endedAt: at.toISOString() }].slice(-HISTORY_KEPT),
    },
    ...{ batchId, from: "running", to: verdict.state, count: 1, cost },
    runSeconds: outcome === "lost" || outcome === "cancelled" ? undefined : seconds,
  };
}
