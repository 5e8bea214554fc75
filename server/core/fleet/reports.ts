import { later, MINUTE, msBetween, SECOND } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { appendEvent, exclusively, type Store, WORKER } from "../../store";
import {
  type Change,
  freshOrder,
  getInstance,
  type Measurement,
  type Move,
  saveFailure,
  saveHeartbeat,
} from "../../store/instances";
import type { Instance } from "../../store/schema";
import type { State } from "../../store/shapes/states";
import type { Health } from "../../store/shapes/vitals";
import { isSuspectRate } from "../market/host-results";
import { couldBeHeld } from "./hold";
import { isKept } from "./kept";
import { type Kill, kill } from "./kill";
import { commitReport } from "./report-batch";
import { reportedCause } from "./reported-cause";
import { awaitsStop } from "./stop";
import { canBeUndone } from "./trial";

/** Restarts within this window count as one series. */
export const RESTART_WINDOW_MS = 30 * MINUTE;

/** In these states a worker's report changes nothing; the reply tells it the state. */
const PAST_REPORTING: readonly State[] = ["draining", "stopped", "killed"];

/** Runs `attempt` until its write is not outrun by another transition. It returns null to ask for a fresh row. */
async function settle<Reply>(
  store: Store,
  instance: Instance,
  attempt: (current: Instance) => Promise<Reply | null>,
): Promise<Reply> {
  return (await attempt(instance)) ?? settle(store, await getInstance(store.db, instance.id), attempt);
}

/** Like `end`, it gives the reply, or null if the instance has moved on. */
async function advance(store: Store, instance: Instance, change: Omit<Change, "actor">, benchmark?: Move["benchmark"]) {
  return (await commitReport(store, instance, { ...change, actor: WORKER }, benchmark)) && { state: change.to };
}

async function end(store: Store, instance: Instance, how: Omit<Kill, "actor">): Promise<{ state: State } | null> {
  return (await kill(store, instance, { ...how, actor: WORKER })) ? { state: "killed" } : null;
}

function tooEarly(report: string, { state }: Instance, first: string): Refusal {
  return new Refusal("PRECONDITION_FAILED", `${report} is refused while the instance is ${state}: ${first} first`);
}

const hasNotCalled = ({ state }: Instance) => state === "requested" || state === "loading";

export function passedBenchmark({ benchRate, minRate }: Instance): boolean {
  return benchRate !== null && (minRate === null || benchRate >= minRate);
}

function whyRegistered({ interruption }: Instance, firstCall: boolean): string {
  if (firstCall) return "The worker registered";
  return interruption ? `The worker is back from its ${interruption.kind}` : "The worker restarted";
}

export function register(store: Store, instance: Instance, bootId?: string, scriptVersion?: number) {
  return settle(store, instance, async (current) => {
    const { id, runnerId, state, minRate } = current;
    const reply = { id, runnerId, state, minRate, benchPassed: passedBenchmark(current) };
    const restarted = bootId !== undefined && current.runnerId !== null && bootId !== current.bootId;
    // An adopted or imported worker may call for the first time when it is already further on.
    const firstCall = hasNotCalled(current) || runnerId === null;
    if (PAST_REPORTING.includes(state) || !(firstCall || restarted)) return reply;
    // This container is on its way down. If it counted as the new one, its exit would get the instance killed.
    if (awaitsStop(current)) return reply;

    const now = store.clock.now();
    const inSeries = current.restartsSince !== null && msBetween(current.restartsSince, now) < RESTART_WINDOW_MS;
    const series = inSeries ? { restarts: current.restarts + 1 } : { restarts: 1, restartsSince: now };
    const moved = await commitReport(store, current, {
      to: "registered",
      actor: WORKER,
      reason: whyRegistered(current, firstCall),
      reported: {
        ...{ bootId, bootedAt: now, scriptVersion, lastHeartbeatAt: null, heartbeatGapMs: null },
        ...(!firstCall && !current.interruption && series),
      },
      // The reboot has happened, though Vast's answer was lost.
      intended: current.pendingOrder === "reboot" ? freshOrder(null) : undefined,
    });
    return moved && { ...reply, ...moved, state: "registered" as State };
  });
}

export function paramsDone(store: Store, instance: Instance) {
  return settle(store, instance, async (current) => {
    if (hasNotCalled(current)) throw tooEarly("paramsDone", current, "register");
    if (current.state !== "registered") return { state: current.state };
    return advance(store, current, { to: "params_done", reason: "Its data is fetched" });
  });
}

export function benchDone(store: Store, instance: Instance, rate: number) {
  return settle<{ state: State; passed: boolean }>(store, instance, async (current) => {
    const { state, minRate } = current;
    if (hasNotCalled(current)) throw tooEarly("benchDone", current, "register");
    if (state === "registered") throw tooEarly("benchDone", current, "report paramsDone");
    if (state !== "params_done") return { state, passed: state !== "killed" && (!minRate || passedBenchmark(current)) };

    const needed = minRate ? `; ${minRate}/h is needed` : "";
    // A benchmark passed before a restart stands, whatever a second one says.
    if (passedBenchmark(current)) {
      const reason = `Benchmark: ${rate}/h; its earlier ${current.benchRate}/h stands`;
      const moved = await advance(store, current, { to: "bench_done", reason });
      return moved && { ...moved, passed: true };
    }
    if (minRate && rate < minRate) {
      const reason = `Benchmark too slow: ${rate}/h${needed}`;
      const ended = canBeUndone(current)
        ? await awaitUndo(store, current, reason)
        : await end(store, current, { code: "benchmark", reason, reported: { benchRate: rate } });
      return ended && { ...ended, passed: false };
    }

    const suspect = await isSuspectRate(store.db, current, rate);
    const reason = `Benchmark passed: ${rate}/h${needed}${suspect ? ". That is far above like hardware" : ""}`;
    const reported = { benchRate: rate, rateSuspect: suspect };
    const moved = await advance(store, current, { to: "bench_done", reason, reported }, { rate, suspect });
    return moved && { ...moved, passed: true };
  });
}

/** `health` says that it has a check, so that it is not ready before that passes. */
export function running(store: Store, instance: Instance, health?: Health) {
  return settle(store, instance, async (current) => {
    if (hasNotCalled(current)) throw tooEarly("running", current, "register");
    if (current.state === "running" && current.failure) return noteFailure(store, current, null);
    if (current.state === "running" || PAST_REPORTING.includes(current.state)) return { state: current.state };
    if (current.minRate && !passedBenchmark(current)) {
      throw tooEarly("running", current, `pass the benchmark (${current.minRate}/h)`);
    }
    const now = store.clock.now();
    // A worker that sent heartbeats while booting is expected to go on.
    const deadlineAt = current.lastHeartbeatAt ? silenceDeadline(current, now) : null;
    const reported = { provenAt: current.provenAt ?? now, vitals: health && { ...current.vitals, health } };
    return advance(store, current, { to: "running", reason: "Its job started", reported, intended: { deadlineAt } });
  });
}

function silenceDeadline({ origin, deadlines }: Instance, now: Date): Date | null {
  return origin === "adopted" ? null : later(now, deadlines.running * SECOND);
}

export function heartbeat(
  store: Store,
  instance: Instance,
  progress?: number,
  measure?: (current: Instance) => Promise<Measurement>,
) {
  return settle(store, instance, async (current) => {
    const { state } = current;
    if (state === "killed" || state === "stopped") return { state };
    const deadlineAt = state === "running" ? silenceDeadline(current, store.clock.now()) : undefined;
    const saved = await saveHeartbeat(store, current, { ...(await measure?.(current)), progress, deadlineAt });
    return saved ? { state } : null;
  });
}

/** The worker has finished the work that it had when it was told to drain. */
export function drained(store: Store, instance: Instance) {
  return settle(store, instance, async (current) => {
    if (current.state !== "draining") return { state: current.state };
    return end(store, current, { code: "drained", reason: "Drained: its work is finished" });
  });
}

/** The worker gives up. One that has worked waits for the monitor, since others may be about to fail with it. */
export function failed(store: Store, instance: Instance, reason: string) {
  return settle(store, instance, async (current) => {
    const { state, provenAt } = current;
    if (state === "killed" || state === "stopped" || (current.failure && state !== "draining")) return { state };
    if (canBeUndone(current) && state !== "draining") return awaitUndo(store, current, reason);
    const cause = reportedCause(reason);
    const hasWorked = state === "running" || ((provenAt !== null || isKept(current)) && state !== "draining");
    const failure = hasWorked ? { since: store.clock.now().getTime(), reason, cause } : null;
    if (failure && (isKept(current) || (await couldBeHeld(store)))) return noteFailure(store, current, failure);
    return end(store, { ...current, failure }, { code: "worker_failed", cause, reason, reported: { failure } });
  });
}

async function awaitUndo(store: Store, instance: Instance, reason: string) {
  if (instance.failure) return { state: instance.state };
  return noteFailure(store, instance, { since: store.clock.now().getTime(), reason, cause: reportedCause(reason) });
}

/** Null takes a failure back. */
function noteFailure(store: Store, instance: Instance, failure: Instance["failure"]) {
  return exclusively(store, async (locked) => {
    if (!(await saveFailure(locked.db, instance, failure))) return null;
    const reason = failure?.reason ?? "The worker is running again";
    await appendEvent(locked, WORKER, { type: "note", instanceId: instance.id, reason });
    return { state: instance.state };
  });
}
