import { sql } from "drizzle-orm";
import { FAULT_COLUMNS, isReady } from "../../core/fleet/faults";
import type { Clock } from "../../lib/clock";
import { groupBy } from "../../lib/group-by";
import { anyOf, batched, type Db, LOCK_EVENT_LOG, type Store } from "../../store";
import { saveTaskCounts, scanInstances } from "../../store/instances";
import { type Instance, instances, workloads } from "../../store/schema";
import type { State } from "../../store/shapes/states";
import { type Claim, type Claimed, chooseTasks, claim, type Taker } from "./claim";
import { type Ending, readRunningOn, type Shift, type Status, saveEndings, tally } from "./moves";
import { endAttempt, MOST_LOSSES } from "./outcomes";

/** A task that a worker has, with its result once it has ended. */
export interface Held {
  id: number;
  attempt: number;
  ended?: { exitCode: number; seconds: number; timedOut: boolean };
}

/** A worker always says all that it has, so a call that is lost or repeated changes nothing. */
export interface Call {
  instanceId: number;
  bootId: string;
  held: Held[];
  /** It could not write a task to its disk, and takes none until one of its own has ended. */
  full: boolean;
}

export interface Answer {
  state: State;
  start: Claimed[];
  /** Cancelled, or running elsewhere by now. */
  stop: Held[];
}

const COLUMNS = [...FAULT_COLUMNS, "id", "workload", "machineId", "bootId", "dphTotal"] as const;
type Caller = Pick<Instance, (typeof COLUMNS)[number]>;

export const isAttempt = (task: Pick<Status, "id" | "attempts">, { id, attempt }: Held) =>
  task.id === id && task.attempts === attempt;

/** Sets what a worker has against what it was given. Pure. */
function compare(worker: Caller, { held, bootId, full }: Call, given: Status[], now: Date) {
  const endings: Ending[] = [];
  const unreceived: Status[] = [];
  const kept: Status[] = [];
  for (const task of given) {
    const found = held.find((each) => isAttempt(task, each));
    if (found?.ended) {
      const is = found.ended.timedOut ? "timed_out" : "exited";
      endings.push(endAttempt(task, { is, ...found.ended }, worker.machineId, now));
    } else if (found) kept.push(task);
    // One from before a restart was lost with it.
    else if (task.bootId !== bootId) continue;
    else if (!full && task.losses + 1 < MOST_LOSSES) unreceived.push(task);
    else {
      const reason = `Instance ${worker.id} ${full ? "had no room on its disk" : "does not keep it"}`;
      endings.push(endAttempt(task, { is: "lost", reason, blameless: true }, worker.machineId, now));
    }
  }
  const stop = held.filter((each) => !each.ended && !kept.some((task) => isAttempt(task, each)));
  return { endings, unreceived, kept, stop };
}

async function exchangeAll(locked: Store, calls: Call[]): Promise<Answer[]> {
  const { db, clock } = locked;
  const ids = calls.map(({ instanceId }) => instanceId);
  // Read again under the lock, so that no worker gets a task after the scaler has found it free and drained it.
  const workers = await scanInstances(db, COLUMNS, sql`${instances.id} = ${anyOf(ids)}`);
  const given = await readRunningOn(db, ids);
  const settings = await db.select({ name: workloads.name, slots: workloads.taskSlots }).from(workloads);
  const slotsOf = new Map<string | null, number>(settings.map(({ name, slots }) => [name, slots]));

  // Of two calls by one worker, it has given up on the earlier.
  const latest = new Map(calls.map((call) => [call.instanceId, call]));
  const accounts = new Map(
    workers.flatMap((worker) => {
      const call = latest.get(worker.id);
      if (!call) return [];
      const isUp = call.bootId === worker.bootId && worker.state !== "killed" && worker.state !== "stopped";
      const account = compare(worker, call, given.get(worker.id) ?? [], clock.now());
      return [[worker.id, { ...account, worker, isUp, full: call.full, slots: slotsOf.get(worker.workload) ?? 1 }]];
    }),
  );

  const endings = [...accounts.values()].flatMap((account) => account.endings);
  await saveEndings(db, endings);
  // A task that has just failed counts as queued before the next are chosen.
  const requeues = endings.some(({ to }) => to === "queued");
  if (requeues) await tally(locked, endings);

  const claims: Claim[] = [];
  const takers: (Taker & { workload: string; terms: Omit<Claim, "id"> })[] = [];
  for (const { worker, isUp, full, slots, kept, unreceived, stop } of accounts.values()) {
    const { id, workload, machineId, bootId, dphTotal } = worker;
    if (!isUp) continue;
    const terms = { instanceId: id, bootId, dph: dphTotal / slots };
    claims.push(...unreceived.map((task) => ({ id: task.id, ...terms })));
    // One that is being stopped still has its memory.
    const free = full ? 0 : slots - kept.length - unreceived.length - stop.length;
    const hasSuspect = [...kept, ...unreceived].some(({ strikes }) => strikes > 0);
    if (free > 0 && workload && isReady(worker)) takers.push({ workload, machineId, free, hasSuspect, terms });
  }
  const shifts: Shift[] = requeues ? [] : endings;
  for (const [workload, crew] of groupBy(takers, (taker) => taker.workload)) {
    for (const { id, batchId, taker } of await chooseTasks(locked, workload, crew)) {
      claims.push({ id, ...taker.terms });
      shifts.push({ batchId, from: "queued", to: "running", count: 1 });
    }
  }
  const claimed = groupBy(await claim(locked, claims), (task) => task.instanceId);
  await tally(locked, shifts);
  await saveTaskCounts(
    locked,
    [...accounts].flatMap(([id, account]) => {
      const results = account.endings.filter(({ runSeconds }) => runSeconds !== undefined);
      return results.length > 0 || claimed.has(id)
        ? { id, succeeded: results.map(({ to }) => to === "succeeded") }
        : [];
    }),
  );

  return calls.map(({ instanceId }) => {
    const { worker, stop = [] } = accounts.get(instanceId) ?? {};
    return { state: worker?.state ?? "killed", start: claimed.get(instanceId) ?? [], stop };
  });
}

const inOneTransaction = batched((pool: Db, calls: (Call & { clock: Clock })[]) =>
  pool.transaction(async (db) => {
    await db.execute(sql`select ${LOCK_EVENT_LOG}`);
    const clock = calls[0]?.clock;
    return clock ? exchangeAll({ db, clock }, calls) : [];
  }),
);

/** Takes a worker's results, and gives it the next tasks. Calls that arrive together share one transaction. */
export const exchange = ({ db, clock }: Store, call: Call) => inOneTransaction(db, { ...call, clock });
