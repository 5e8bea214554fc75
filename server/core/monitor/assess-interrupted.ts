import { MINUTE, msBetween, SECOND } from "../../lib/clock";
import { KILL_KINDS, type KillCode } from "../../store/shapes/kill-codes";
import { STOP_SETTLES_MS } from "../fleet/stop";
import { canBeUndone } from "../fleet/trial";
import { type Circumstances, doubt, type Finding, type Watched } from "./findings";
import { deadlinesApply, trackOf } from "./knowledge";

/** Verdicts on the job, which other commands could cure. The rest are on the rental. */
export const JOB_VERDICTS: readonly (string | null)[] = [
  "worker_failed",
  "crash_loop",
  "unhealthy",
  "silent",
  "slow_download",
  "registered_deadline",
  "params_done_deadline",
  "bench_done_deadline",
] satisfies KillCode[];
/** No reboot or update explains these. */
const FINAL_VERDICTS: readonly KillCode[] = ["disappeared", "expired", "offline"];

/** For a worker that does not register again, since it reports no boot or Vast did nothing. */
function whyOver(row: Watched, { now, knowledge }: Circumstances): string | null {
  const { interruption, deadlines, pendingOrder, orderSentAt, lastHeartbeatAt } = row;
  if (!interruption || !deadlinesApply(knowledge)) return null;
  const { kind, at } = interruption;
  const allowedMs = kind === "reboot" ? deadlines.loading * SECOND : deadlines.draining * SECOND + MINUTE;
  if (now.getTime() - at >= allowedMs) return `Its ${kind} did not show by its deadline`;
  const track = trackOf(row, knowledge);
  if (kind !== "reboot" || pendingOrder || !orderSentAt || track?.listing?.status !== "running") return null;
  const isUp = msBetween(orderSentAt, lastHeartbeatAt ?? track.seenAt) >= STOP_SETTLES_MS;
  return isUp ? "Vast shows it running after its reboot, and no worker has reported a new start" : null;
}

/** What we have done to a worker ourselves is not held against it. */
export function assessInterrupted(row: Watched, circumstances: Circumstances, finding: Finding | null): Finding | null {
  const isVerdict = finding?.action === "kill" && KILL_KINDS[finding.code].health;
  const isExcused =
    isVerdict &&
    (row.interruption
      ? !FINAL_VERDICTS.includes(finding.code)
      : canBeUndone(row) && JOB_VERDICTS.includes(finding.code));
  const isPassing = !finding || isExcused || finding.action === "doubt" || finding.action === "restart_run";
  if (!isPassing || !(row.interruption || canBeUndone(row))) return finding;

  const over = whyOver(row, circumstances);
  if (over) return { action: "end_interruption", reason: over };
  if (!finding) return null;
  return doubt(finding.reason, false, "code" in finding ? finding.code : "unhealthy");
}
