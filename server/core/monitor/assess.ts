import { MINUTE, msBetween, SECOND } from "../../lib/clock";
import { inSentences, spanInWords } from "../../lib/text";
import type { Instance } from "../../store/schema";
import { badHostKill, type KillCode } from "../../store/shapes/kill-codes";
import { causeOfStall, isComingUp, startupError, tellingMessage } from "../../vast/startup-errors";
import { isDown, type VastInstance } from "../../vast/types";
import { isSpent } from "../fleet/account";
import { isKept } from "../fleet/kept";
import { RESTART_WINDOW_MS } from "../fleet/reports";
import { STOP_SETTLES_MS, stopSentAt } from "../fleet/stop";
import { banApplies } from "../market/bans";
import { assessInterrupted } from "./assess-interrupted";
import { assessKept } from "./assess-kept";
import { assessDownload, assessFault, assessLimits } from "./assess-work";
import { type Circumstances, doubt, type Finding, hasFreshHeartbeat, kill, type Watched } from "./findings";
import { createCameToNothing, deadlinesApply, trackOf } from "./knowledge";
import { hasLasted, showsStopped, type Track } from "./tracks";

const OUT_OF_CREDIT: Finding = { action: "mark_stopped", reason: "Vast stopped it because the credit is spent" };

const SELF_STOPPED: Finding = {
  action: "mark_stopped",
  reason: "It stopped itself, having had no answer from the manager",
  byItself: true,
};

/** The worker and the manager do not time a silence from quite the same moment. */
const SELF_STOP_SLACK = 0.8;
/** The worker repeats a stop each minute, and Vast takes another to show it. */
const SELF_STOP_SHOWS_MS = 5 * MINUTE;
const CRASH_LOOP = 8;
/** A page of the list can be this far behind the stop that another read has shown. */
const LIST_LAG_MS = 10 * SECOND;
const SILENCE_WORTH_A_WARNING = 0.5;

/** What, if anything, is the matter with one live instance. Pure. */
export function assess(row: Watched, circumstances: Circumstances): Finding | null {
  const finding = assessInterrupted(row, circumstances, assessAny(row, circumstances));
  return isKept(row) ? assessKept(row, trackOf(row, circumstances.knowledge), finding) : finding;
}

function assessAny(row: Watched, circumstances: Circumstances): Finding | null {
  const limit = assessLimits(row, circumstances);
  if (limit?.action === "kill") return limit;
  const rental = assessRental(row, circumstances);
  if (rental && rental.action !== "doubt") return rental;
  const work = limit ?? assessFault(row, circumstances) ?? assessDownload(row, circumstances);
  // A container that is down may have run out of credit, whatever its worker last said.
  const wentDown = trackOf(row, circumstances.knowledge)?.trouble === "down";
  return wentDown ? rental : (work ?? rental);
}

/** Whether it is alive, and in time. */
function assessRental(row: Watched, circumstances: Circumstances): Finding | null {
  const { knowledge, graceMs, bans } = circumstances;
  const ban = bans.get(row.machineId);
  if (ban && banApplies(ban, row) && !isKept(row)) return { action: "kill", ...badHostKill(ban.machineId, ban.reason) };
  if (row.state === "requested") {
    if (!createCameToNothing(knowledge, row, graceMs)) return null;
    return kill("not_rented", "Vast gave no clear answer to the create, and lists no such rental");
  }

  const track = trackOf(row, knowledge);
  if (track?.trouble === "missing") {
    const gone = track.confirmedMissing && hasLasted(track, graceMs);
    if (gone && !hasFreshHeartbeat(row, circumstances)) return kill("disappeared", "It disappeared from Vast");
    if (gone) return doubt("Vast does not know it, but its worker still reports");
    return (
      assessDeadline(row, null, circumstances) ?? doubt("It is missing from Vast's list", row.firstListedAt !== null)
    );
  }
  if (row.state === "stopped") return track ? assessStopped(row, track, graceMs) : null;
  if (row.starting) return assessStart(row, track, circumstances);

  const atVast = track?.listing ? assessListing(row, track, track.listing, circumstances) : null;
  // Whether a container that is down has died or run out of credit decides everything else.
  if (atVast && (atVast.action !== "doubt" || track?.trouble === "down"))
    return assessCrashes(row, track, circumstances, atVast);
  return assessCrashes(row, track, circumstances, assessDeadline(row, track?.listing ?? null, circumstances) ?? atVast);
}

function assessListing(
  row: Watched,
  track: Track,
  listing: VastInstance,
  circumstances: Circumstances,
): Finding | null {
  const { status, message } = listing;
  const fatal = row.state === "loading" && startupError(listing);
  if (fatal) {
    const reason = `It failed to start: ${message}`;
    return kill(fatal.code, fatal.advice ? inSentences(reason, fatal.advice) : reason, fatal.cause);
  }
  if (track.trouble === "down") return assessDown(row, track, listing, circumstances);
  if (track.trouble !== "offline" || hasFreshHeartbeat(row, circumstances)) return null;
  const reason = `Its host is offline${status === "offline" ? "" : ` (Vast shows "${status}")`}`;
  return hasLasted(track, circumstances.graceMs, row.stateSince) ? kill("offline", reason) : doubt(reason);
}

function assessDown(row: Watched, track: Track, listing: VastInstance, circumstances: Circumstances): Finding {
  if (ranOutOfCredit(row, track, circumstances)) return OUT_OF_CREDIT;
  const { knowledge, graceMs, now } = circumstances;
  const { credit } = knowledge;
  const [code, reason] = causeOfDown(row, listing, now);
  if (code !== "expired" && stoppedItself(row, track, listing)) return SELF_STOPPED;
  const creditIsNoCause = credit && credit.askedAt >= track.troubleSince && !isSpent(credit.dollars);
  const due = creditIsNoCause && hasLasted(track, graceMs, row.stateSince);
  const cause = row.state === "loading" && code === "exited" ? causeOfStall(listing) : undefined;
  return due ? kill(code, reason, cause) : doubt(reason, code !== "outbid");
}

/** For an instance that is down. A top-up can come between Vast's stop and our first sight of it. */
function ranOutOfCredit(row: Watched, track: Track, { knowledge: { spentAt }, graceMs }: Circumstances): boolean {
  // A read from before the instance was started, or last reported, says nothing about it.
  if (!spentAt || spentAt < row.stateSince) return false;
  if (spentAt >= track.troubleSince) return true;
  return track.listing?.intendedStatus === "stopped" && msBetween(spentAt, track.troubleSince) <= graceMs;
}

/** It was stopped, not crashed, and after the silence that makes its worker do that. */
function stoppedItself(row: Watched, track: Track, listing: VastInstance): boolean {
  const { selfStopSeconds, lastHeartbeatAt, stateSince, deadlineAt, deadlines } = row;
  if (selfStopSeconds === null || row.state === "draining") return false;
  if (listing.intendedStatus !== "stopped" || !isDown(listing.status)) return false;
  // One that never called may be unable to. Only the downtime that its deadline was given shows the manager away.
  const silenceMs =
    row.runnerId === null && deadlineAt
      ? msBetween(stateSince, deadlineAt) - deadlines.loading * SECOND
      : msBetween(lastHeartbeatAt ?? stateSince, track.troubleSince);
  return silenceMs >= SELF_STOP_SLACK * selfStopSeconds * SECOND;
}

/** No field of Vast's gives the reason for a stop, so it is inferred. */
function causeOfDown(row: Watched, listing: VastInstance, now: Date): [KillCode, string] {
  const { status, intendedStatus, isBid, endsAt } = listing;
  if (row.state === "draining") return ["drained", "It exited while draining"];
  if (endsAt !== null && endsAt <= now.getTime()) return ["expired", "It exited because its contract expired"];
  if (isBid && intendedStatus === "stopped") return ["outbid", "It was outbid"];
  const message = tellingMessage(listing);
  const detail = message ? `: ${message}` : "";
  if (startupError(listing)) return ["exited", `It failed to start again${detail}`];
  if (isComingUp(status)) return ["exited", `Vast stopped it before it started${detail}`];
  return ["exited", `${status === "frozen" ? "Vast shows it frozen" : "It exited"}${detail}`];
}

/** Vast restarts a container whose main process ends, so it can bill for ever without staying down or missing a deadline. */
function assessCrashes(row: Watched, track: Track | undefined, { now }: Circumstances, otherwise: Finding | null) {
  if (otherwise && otherwise.action !== "doubt") return otherwise;
  const isRecent = (at: Date | null) => at !== null && msBetween(at, now) < RESTART_WINDOW_MS;
  const countRecent = (times: Date[] = []) => times.filter(isRecent).length;
  const restarts = isRecent(row.restartsSince) ? row.restarts - countRecent(track?.stops) : 0;
  const crashes = Math.max(countRecent(track?.crashes), restarts);
  if (crashes < CRASH_LOOP) return otherwise;
  return kill(
    "crash_loop",
    `It keeps crashing: it exited ${CRASH_LOOP} times within ${spanInWords(RESTART_WINDOW_MS)}`,
  );
}

function assessStopped(row: Watched, { listing, seenAt, stops }: Track, graceMs: number): Finding | null {
  if (!listing || showsStopped(listing)) return null;
  const reason = "Vast shows it running or about to, so it is being stopped again";
  const sentAt = stopSentAt(row);
  const underWay = sentAt && !stops.some((shownAt) => shownAt >= sentAt);
  const waitMs = underWay ? STOP_SETTLES_MS : Math.min(graceMs, LIST_LAG_MS);
  const settled = !row.pendingOrder && msBetween(sentAt ?? row.stateSince, seenAt) >= waitMs;
  if (settled) return { action: "stop_again", reason };
  return row.warningCode === "stop_again" ? doubt(reason, false, "stop_again") : null;
}

/** Vast reads `exited` for a starting instance too, so a start is never killed for it: its disk is worth keeping. */
function assessStart(row: Watched, track: Track | undefined, circumstances: Circumstances): Finding | null {
  const { now, graceMs } = circumstances;
  const sentAt = row.pendingOrder ? null : row.orderSentAt;
  const seenSince = track && sentAt && track.seenAt >= sentAt ? track : null;
  const isUp = seenSince?.listing?.status === "running";
  if (isUp && row.origin === "adopted") return { action: "mark_running", reason: "Vast shows it running" };
  if (seenSince?.trouble === "down" && ranOutOfCredit(row, seenSince, circumstances)) return OUT_OF_CREDIT;

  if (row.starting === "queued" && seenSince?.trouble === "down" && !seenSince.listing?.hasGpus && sentAt) {
    if (msBetween(sentAt, seenSince.seenAt) < graceMs)
      return doubt("Its start is queued: the GPUs are let to someone else", false);
    return {
      action: "cancel_start",
      reason: `Start cancelled: its GPUs stayed let to someone else for ${spanInWords(graceMs)}`,
    };
  }
  if (!deadlinesApply(circumstances.knowledge) || !row.deadlineAt || now < row.deadlineAt) return null;
  const untaken = `Vast did not take it by its deadline${row.lastError ? `. ${row.lastError}` : ""}`;
  const why = row.pendingOrder ? untaken : "the worker did not come up by its deadline";
  return { action: "cancel_start", reason: `Start cancelled: ${why}` };
}

const MISSED: Partial<Record<Instance["state"], [KillCode, string]>> = {
  loading: ["loading_deadline", "It missed its loading deadline: the worker never registered"],
  registered: ["registered_deadline", "It missed its deadline to fetch its data"],
  params_done: ["params_done_deadline", "It missed its deadline to finish the benchmark"],
  bench_done: ["bench_done_deadline", "It missed its deadline to start its job"],
  running: ["silent", "It missed its heartbeat deadline"],
  draining: ["drained", "It was still draining at its deadline"],
};

/** A worker that never called has only Vast's message to explain it. */
function missedLoading([code, reason]: [KillCode, string], listing: VastInstance): Finding {
  const message = tellingMessage(listing);
  return kill(code, message ? `${reason}. Vast says: ${message}` : reason, causeOfStall(listing));
}

/**
 * A link that is down may be our network's fault, and says nothing of the worker. One that is alive stops its own
 * rental in time, and so keeps its disk. Only one that has not done that by then is judged.
 */
function isExcusedByLink({ linkTrouble, runnerId, selfStopSeconds }: Watched, now: Date): boolean {
  if (!linkTrouble || runnerId === null) return false;
  return now.getTime() - linkTrouble.since < (selfStopSeconds ?? 0) * SECOND + SELF_STOP_SHOWS_MS;
}

function assessDeadline(
  row: Watched,
  listing: VastInstance | null,
  { now, graceMs, knowledge }: Circumstances,
): Finding | null {
  const { deadlineAt, lastHeartbeatAt } = row;
  const missed = MISSED[row.state];
  if (!deadlineAt || !missed || row.starting || !deadlinesApply(knowledge)) return null;
  if (isExcusedByLink(row, now)) return null;
  if (now >= deadlineAt) {
    const [code, what] = missed;
    const reason = row.linkTrouble?.problem ? `${what}. Its SSH link is down: ${row.linkTrouble.problem}` : what;
    return row.state === "loading" && listing ? missedLoading([code, reason], listing) : kill(code, reason);
  }
  if (row.state === "running") {
    const silence = lastHeartbeatAt ? msBetween(lastHeartbeatAt, now) / msBetween(lastHeartbeatAt, deadlineAt) : 0;
    return silence > SILENCE_WORTH_A_WARNING ? doubt("Its heartbeats have stopped") : null;
  }
  // Forgiven downtime can bring a held instance back inside its deadline. It has not recovered for that.
  const wasOverdue = row.warningCode === missed[0] && msBetween(now, deadlineAt) <= graceMs;
  return wasOverdue ? doubt("It is close to its deadline", true, missed[0]) : null;
}
