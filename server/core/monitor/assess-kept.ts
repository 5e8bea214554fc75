import { inSentences } from "../../lib/text";
import type { KillCode } from "../../store/shapes/kill-codes";
import { isDown } from "../../vast/types";
import { stopSentAt } from "../fleet/stop";
import { doubt, type Finding, type Watched } from "./findings";
import type { Track } from "./tracks";

/** Each follows from an operator's drain, or a limit set on the rental itself. */
const ORDERED: KillCode[] = ["drained", "time_limit", "spend_limit", "idle"];

/** What becomes of a finding on a rental adopted by hand. Its row follows Vast's console, and no verdict destroys it. */
export function assessKept(row: Watched, track: Track | undefined, finding: Finding | null): Finding | null {
  if (finding?.action === "mark_stopped") return finding;
  if (finding?.action === "kill" && ORDERED.includes(finding.code)) return finding;
  if (finding?.action === "kill" && finding.code === "disappeared") return { action: "let_go", reason: finding.reason };

  const followed = track?.listing && track.seenAt >= row.stateSince && !row.starting && followConsole(row, track);
  if (followed) return followed;
  if (finding?.action === "stop_again" && !isStopUnderWay(row, track)) return null;
  if (finding?.action === "doubt") return { ...finding, countsTowardsHold: false };
  if (finding?.action !== "kill") return finding;
  return doubt(inSentences(finding.reason, "It was adopted by hand, so it is kept"), false, finding.code);
}

function followConsole(row: Watched, track: Track): Finding | null {
  const { status = null, intendedStatus } = track.listing ?? {};
  if (row.state === "stopped") {
    const isStarted = status === "running" && intendedStatus === "running" && !isStopUnderWay(row, track);
    return isStarted ? { action: "mark_running", reason: "It was started at Vast" } : null;
  }
  const isStopped = row.state !== "draining" && intendedStatus === "stopped" && isDown(status);
  return isStopped ? { action: "mark_stopped", reason: "It was stopped at Vast" } : null;
}

/** An operator ordered a stop here, and Vast has yet to show it. */
function isStopUnderWay(row: Watched, track: Track | undefined): boolean {
  const sentAt = stopSentAt(row);
  return row.pendingOrder !== null || (sentAt !== null && !track?.stops.some((shownAt) => shownAt >= sentAt));
}
