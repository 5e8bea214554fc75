import { msBetween } from "../../lib/clock";
import { inSentences } from "../../lib/text";
import type { KillCode } from "../../store/shapes/kill-codes";
import { isDown } from "../../vast/types";
import { STOP_SETTLES_MS, stopSentAt } from "../fleet/stop";
import { doubt, type Finding, type Watched } from "./findings";
import type { Track } from "./tracks";

/** These follow from an operator's drain or a limit set on the rental itself, or else destroy nothing. */
const ALLOWED: KillCode[] = ["drained", "time_limit", "spend_limit", "idle", "disappeared"];

/** What becomes of a finding on a rental adopted by hand. Its row follows Vast's console, and no verdict destroys it. */
export function assessKept(row: Watched, track: Track | undefined, finding: Finding | null): Finding | null {
  if (finding?.action === "mark_stopped") return finding;
  if (finding?.action === "kill" && ALLOWED.includes(finding.code)) return finding;

  const followed = track && track.seenAt >= row.stateSince && !row.starting && followConsole(row, track);
  if (followed) return followed;
  if (finding?.action === "stop_again" && track && !isStopUnderWay(row, track)) return null;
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

/** An operator ordered a stop here, and Vast has yet to show it. One that does not show is sent again, so it stays recent. */
function isStopUnderWay(row: Watched, { stops, seenAt }: Track): boolean {
  const sentAt = stopSentAt(row);
  const isRecent = sentAt !== null && msBetween(sentAt, seenAt) < 2 * STOP_SETTLES_MS;
  return row.pendingOrder !== null || (isRecent && !stops.some((shownAt) => shownAt >= sentAt));
}
