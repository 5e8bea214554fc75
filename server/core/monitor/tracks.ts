import { later, msBetween } from "../../lib/clock";
import type { Instance } from "../../store/schema";
import { isComingUp, startupError } from "../../vast/startup-errors";
import { isDown, type VastInstance } from "../../vast/types";

export type Trouble = "down" | "offline" | "missing";

/** What the leader has seen of one Vast instance. It lives in memory: a new leader starts its suspicions afresh. */
export interface Track {
  /** Null while it is missing. */
  listing: VastInstance | null;
  seenAt: Date;
  trouble: Trouble | null;
  troubleSince: Date;
  /** The sighting before the latest, if it showed the same trouble. */
  seenBeforeAt: Date | null;
  /** Show-one agrees that it is missing. */
  confirmedMissing: boolean;
  /** From when a failed listing hid it. That time does not count towards the grace period. */
  hiddenSince: Date | null;
  /** When it was seen to go down while Vast meant it to run. */
  crashes: Date[];
  /** When it was seen to be stopped, as happens each time that it is outbid. */
  stops: Date[];
}
export type Tracks = Map<number, Track>;

const FALLS_REMEMBERED = 20;

function troubleOf(listing: VastInstance | null): Trouble | null {
  if (!listing) return "missing";
  const { status, intendedStatus } = listing;
  if (status === "offline" || status === "unknown") return "offline";
  // Vast gives up on a container that never came up by turning its intent to `stopped`.
  const abandoned = isComingUp(status) && intendedStatus === "stopped";
  return isDown(status) || status === "frozen" || abandoned || startupError(listing) ? "down" : null;
}

/** It bills no compute, and Vast does not mean to run it. */
export function showsStopped({ status, intendedStatus }: VastInstance): boolean {
  return status !== "running" && status !== "frozen" && intendedStatus !== "running";
}

/** Returns false for a sighting older than the one on record, which happens when reads overlap. */
export function recordSighting(tracks: Tracks, id: number, listing: VastInstance | null, at: Date): boolean {
  const before = tracks.get(id);
  if (before && at < before.seenAt) return false;
  const trouble = troubleOf(listing);
  const same = before && trouble !== null && before.trouble === trouble ? before : null;
  const hiddenMs = same?.hiddenSince ? Math.max(0, msBetween(same.hiddenSince, at)) : 0;
  const noteFall = (intended: string, falls: Date[] = []) =>
    trouble === "down" && !same && listing?.intendedStatus === intended
      ? [...falls, at].slice(-FALLS_REMEMBERED)
      : falls;
  tracks.set(id, {
    listing,
    seenAt: at,
    trouble,
    troubleSince: same ? later(same.troubleSince, hiddenMs) : at,
    seenBeforeAt: same?.seenAt ?? null,
    confirmedMissing: same?.confirmedMissing ?? false,
    hiddenSince: null,
    crashes: noteFall("running", before?.crashes),
    stops: noteFall("stopped", before?.stops),
  });
  return true;
}

/** After a stall every grace period starts over, as it does for a new leader. */
export function restartGracePeriods(tracks: Tracks, from: Date): void {
  for (const track of tracks.values()) {
    Object.assign(track, { troubleSince: from, seenBeforeAt: null, confirmedMissing: false, hiddenSince: null });
  }
}

/** Whether the trouble has lasted the grace period and been seen twice, counting only from `notBefore`. */
export function hasLasted(track: Track, graceMs: number, notBefore = new Date(0)): boolean {
  const since = notBefore > track.troubleSince ? notBefore : track.troubleSince;
  return track.seenBeforeAt !== null && track.seenBeforeAt >= notBefore && msBetween(since, track.seenAt) >= graceMs;
}

/** A container that went down because we had it rebooted has not crashed. */
export function forgetOrderedFalls(track: Track | undefined, { interruption }: Pick<Instance, "interruption">): void {
  if (track && interruption?.kind === "reboot")
    track.crashes = track.crashes.filter((at) => at.getTime() < interruption.at);
}
