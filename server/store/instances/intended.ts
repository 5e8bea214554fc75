import { and, eq, inArray, isNotNull, isNull, ne, or, type SQL, sql } from "drizzle-orm";
import { later, SECOND } from "../../lib/clock";
import type { Db, Store } from "../db/database";
import { appendEvent, exclusively, LOCK_EVENT_LOG } from "../events/append";
import { type Instance, type Intended, instances, type WarningCode, workloads } from "../schema";
import { MONITOR } from "../shapes/events";
import { type Limits, NO_LIMITS } from "../shapes/limits";
import type { Trial } from "../shapes/rollouts";
import type { Deadlines } from "../shapes/states";
import type { Command, Interruption } from "../shapes/vitals";
import { hasId, hasLink, isLive, isTearingDown, isUnsent, mayBill } from "./read";
import { unmoved, type Versioned, writerOf } from "./write";

const write = writerOf<Intended>();

/** With the act step looking every second, this keeps retries under ten seconds apart. */
const LONGEST_WAIT_MS = 8 * SECOND;

/** Marks a stop or start as not yet sent, for the monitor's act step. Null leaves nothing to send or retry. */
export const freshOrder = (pendingOrder: Instance["pendingOrder"]) => ({
  pendingOrder,
  attempts: 0,
  nextAttemptAt: null,
  lastError: null,
});

export const setPinned = (db: Db, id: number, pinned: boolean) => write(db, hasId(id), { pinned });

export const setWatchedUntil = (db: Db, id: number, watchedUntil: Date) => write(db, hasId(id), { watchedUntil });

export const setToken = (db: Db, id: number, tokenHash: string) => write(db, hasId(id), { tokenHash });

/** What an instance takes from its workload. */
export interface Terms {
  deadlines: Deadlines;
  limits: Limits;
  selfStopSeconds: number | null;
  wantedRevision: number | null;
}

/** When the wait for its present deadline began. */
const timedFrom = sql`greatest(${instances.stateSince}, case when ${instances.state} = 'running' then ${instances.lastHeartbeatAt} end)`;

/**
 * Live instances get longer deadlines and new limits at once, and shorter deadlines from their next state or heartbeat.
 * One that was adopted by hand has only its own limits.
 */
export const setTerms = (db: Db, workload: string, { deadlines, limits, selfStopSeconds, wantedRevision }: Terms) =>
  write(db, and(eq(instances.workload, workload), isLive), {
    wantedRevision,
    deadlines,
    deadlineAt: sql`case when ${instances.deadlineAt} is not null then greatest(${instances.deadlineAt},
      ${timedFrom} + (${JSON.stringify(deadlines)}::text::jsonb ->> ${instances.state})::float8 * interval '1 second') end`,
    limits: sql`case when ${instances.origin} = 'adopted' and not ${instances.disposable} then ${instances.limits}
      else ${JSON.stringify(limits)}::text::jsonb || ${instances.ownLimits} end`,
    // A container keeps the value that it started with. One that is dialled is timed by it, so its job sets it.
    selfStopSeconds: sql`case when ${hasLink} then ${instances.selfStopSeconds}
      else least(${instances.selfStopSeconds}, ${selfStopSeconds}::integer) end`,
  });

export const setRevision = (db: Db, where: SQL | undefined, revision: number) =>
  write(db, and(isLive, where), { revision });

export const setTrial = (db: Db, id: number, trial: Trial | null) => write(db, hasId(id), { trial });

export const setManagerUrl = (db: Db, where: SQL | undefined, managerUrl: string) => write(db, where, { managerUrl });

export const setLinkTrouble = (db: Db, id: number, linkTrouble: SQL) => write(db, hasId(id), { linkTrouble });

export const endLinkTrouble = (db: Db, id: number, linkedAt: Date) =>
  write(db, hasId(id), { linkTrouble: null, linkedAt });

export const setSelfStop = (db: Db, id: number, selfStopSeconds: number | null) =>
  write(db, hasId(id), { selfStopSeconds });

export const setOwnLimits = (db: Db, { id, limits, ownLimits }: Instance, changes: Partial<Limits>) =>
  write(db, hasId(id), {
    limits: { ...limits, ...changes },
    ownLimits: { ...ownLimits, ...changes },
    reprieveUntil: null,
  });

export function reprieveLimited(db: Db, reprieveUntil: Date) {
  const budgeted = db.select({ name: workloads.name }).from(workloads).where(isNotNull(workloads.budget));
  const isLimited = or(ne(instances.limits, NO_LIMITS), inArray(instances.workload, budgeted));
  return write(db, and(isLive, isLimited), { reprieveUntil });
}

export type IdleClock = Pick<Instance, "gpuUse" | "gpuUseSince" | "warmSince">;

export async function setIdleClocks(db: Db, rows: (Versioned & IdleClock)[]): Promise<void> {
  if (rows.length === 0) return;
  const clocks = JSON.stringify(rows, ["id", "version", "gpuUse", "gpuUseSince", "warmSince"]);
  // Whatever locks several rows takes the event log first, so that two such writers cannot deadlock.
  await db.execute(sql`
    update ${instances} set gpu_use = "gpuUse", gpu_use_since = "gpuUseSince", warm_since = "warmSince"
    from json_to_recordset(${clocks}::text::json)
      as clock(id integer, version integer, "gpuUse" text, "gpuUseSince" timestamptz, "warmSince" timestamptz)
    where ${LOCK_EVENT_LOG} and instances.id = clock.id and instances.version = clock.version`);
}

/** What a GPU did while nobody looked is unknown. */
export const restartIdleClocks = (db: Db, now: Date, where?: SQL) =>
  write(db, and(isLive, isNotNull(instances.gpuUse), where), { gpuUseSince: now });

export const setIdleSince = (db: Db, row: Versioned, idleSince: Date | null) => write(db, unmoved(row), { idleSince });

export const markRecovered = ({ db, clock }: Store, row: Versioned) =>
  write(db, unmoved(row), { recoveredAt: clock.now() });

/** `asCure`: it is the one try that a failing health check gets. */
export function orderRestart(
  { db, clock }: Store,
  row: Versioned,
  { asCure = false, signalAt = null as Date | null } = {},
) {
  const now = clock.now();
  return write(db, unmoved(row), {
    ...(asCure && { restartedAt: now }),
    command: { id: now.getTime(), name: "restart" },
    signalAt,
  });
}

/** `allowedSeconds` is what its present work may take, from now. */
export function orderUpdate({ db, clock }: Store, id: number, allowedSeconds: number, signalAt: Date | null) {
  const at = clock.now().getTime();
  const seconds = Math.ceil(allowedSeconds - (signalAt ? signalAt.getTime() - at : 0) / SECOND);
  const command: Command = { id: at, name: "update", seconds };
  return write(db, hasId(id), { interruption: { kind: "update", at }, command, signalAt });
}

export function orderReboot({ db, clock }: Store, id: number, signalAt: Date | null) {
  const interruption: Interruption = { kind: "reboot", at: clock.now().getTime() };
  return write(db, hasId(id), {
    ...freshOrder("reboot"),
    nextAttemptAt: signalAt,
    signalAt,
    interruption,
    command: null,
  });
}

const awaitsReboot = (id: number) => and(hasId(id), eq(instances.pendingOrder, "reboot"));

/** Whatever the worker has reported meanwhile: unlike a stop or start, a reboot must not be sent twice. */
export const markRebootSent = ({ db, clock }: Store, id: number) =>
  write(db, awaitsReboot(id), { ...freshOrder(null), orderSentAt: clock.now() });

/** What has not been carried out by now must not come as a surprise later. */
export async function endInterruption(db: Db, id: number): Promise<void> {
  await write(db, awaitsReboot(id), freshOrder(null));
  await write(db, hasId(id), { interruption: null, command: null });
}

export const markExecOrdered = ({ db, clock }: Store, id: number) =>
  write(db, hasId(id), { execOrderedAt: clock.now() });

export const dropCommand = (db: Db, id: number, command: Command) =>
  write(db, and(hasId(id), sql`(${instances.command}->>'id')::bigint = ${command.id}`), { command: null });

export const liftDeadline = (db: Db, id: number) => write(db, hasId(id), { deadlineAt: null, starting: null });

/** Moves every deadline on by the time lost between `since` and `now`, and to `earliest` at least. */
export function extendDeadlines(db: Db, since: Date, now: Date, earliest: Date, where?: SQL) {
  // A deadline set during the gap lost only the part of it that came after.
  const lostFrom = sql`greatest(${since.toISOString()}::timestamptz, ${timedFrom})`;
  const extended = sql`${instances.deadlineAt} + greatest(${now.toISOString()}::timestamptz - ${lostFrom}, interval '0')`;
  const deadlineAt = sql`greatest(${extended}, ${earliest.toISOString()}::timestamptz)`;
  return write(db, and(isLive, isNotNull(instances.deadlineAt), where), { deadlineAt });
}

export const setWarning = (db: Db, row: Versioned, warning: string, warningCode: WarningCode | null) =>
  write(db, unmoved(row), { warning, warningCode });

export const clearWarning = (db: Db, row: Versioned) =>
  write(db, unmoved(row), { warning: null, warningCode: null, releasedAt: null });

export const releaseWarned = ({ db, clock }: Store) =>
  write(db, and(isLive, isNotNull(instances.warning)), { releasedAt: clock.now() });

export const markCreateSent = (
  { db, clock }: Store,
  id: number,
  sent: Pick<Intended, "tokenHash" | "managerUrl" | "selfStopSeconds">,
) => write(db, hasId(id), { createSentAt: clock.now(), ...sent });

export const markCreateUnanswered = (db: Db, id: number, lastError: string) =>
  write(db, and(hasId(id), isNull(instances.vastId)), { lastError });

export const markCreateAnswered = (db: Db, id: number, tokenHash: string | null | undefined) =>
  write(db, hasId(id), { tokenHash, attempts: 0, nextAttemptAt: null, lastError: null });

export const saveOrder = (db: Db, row: Versioned, order: Instance["pendingOrder"]) =>
  write(db, unmoved(row), freshOrder(order));

/** If the row has moved on meanwhile, it may carry a newer order, which stays pending. */
export const markOrderSent = (
  { db, clock }: Store,
  row: Versioned,
  also: Partial<Pick<Intended, "pendingOrder" | "starting">> = {},
) => write(db, unmoved(row), { ...freshOrder(null), orderSentAt: clock.now(), ...also });

export const markDestroysAccepted = ({ db, clock }: Store, vastIds: number[]) =>
  write(db, inArray(instances.vastId, vastIds), { destroyAcceptedAt: clock.now(), nextAttemptAt: null });

/** `undo` takes back the mark of a call that has to be sent again. */
export function retryLater(
  { db, clock }: Store,
  row: Instance,
  lastError: string,
  undo: { createSentAt?: null; tokenHash?: null; destroyAcceptedAt?: null } = {},
) {
  const nextAttemptAt = later(clock.now(), Math.min(LONGEST_WAIT_MS, 2 ** row.attempts * SECOND));
  return write(db, and(unmoved(row), mayBill), { attempts: row.attempts + 1, nextAttemptAt, lastError, ...undo });
}

/** A reboot's wait for pollers is no retry, and stays. */
export const endRetryWaits = ({ db }: Store) =>
  write(db, and(mayBill, isNotNull(instances.nextAttemptAt)), {
    nextAttemptAt: sql`case when ${instances.pendingOrder} = 'reboot' then ${instances.signalAt} end`,
  });

/** After a restore, every call that was waiting counts as sent, so that its outcome is looked up first. */
export async function markAllSent({ db, clock }: Store) {
  const [now, noOrder] = [clock.now(), freshOrder(null)];
  await write(db, or(isNotNull(instances.command), isNotNull(instances.interruption)), {
    command: null,
    interruption: null,
  });
  return {
    deploys: await write(db, isUnsent, { createSentAt: now }),
    orders: await write(db, and(isLive, isNotNull(instances.pendingOrder)), { ...noOrder, orderSentAt: now }),
    teardowns: await write(db, and(isTearingDown, isNotNull(instances.vastId)), { ...noOrder, destroyAcceptedAt: now }),
  };
}

/** Leaves nothing to destroy, and nothing by which a listing could be matched to the row. */
export const disown = ({ db, clock }: Store, id: number) =>
  write(db, hasId(id), {
    ...freshOrder(null),
    teardown: "confirmed",
    goneAt: clock.now(),
    label: null,
    tokenHash: null,
  });

/** Ends the pending teardowns that match `where`. From here on they no longer count as spend. */
export function confirmTeardowns(store: Store, where: SQL | undefined): Promise<void> {
  return exclusively(store, async (locked) => {
    const confirmed = await locked.db
      .update(instances)
      .set({ teardown: "confirmed", goneAt: locked.clock.now(), lastError: null })
      .where(and(isTearingDown, where))
      .returning({ instanceId: instances.id, vastId: instances.vastId, runnerId: instances.runnerId });
    for (const { instanceId, vastId, runnerId } of confirmed) {
      const unlisted = runnerId === null ? "Nothing was rented" : "Its worker called, but Vast lists no rental for it";
      const reason = vastId === null ? unlisted : `Vast confirms that instance ${vastId} is gone`;
      await appendEvent(locked, MONITOR, { type: "teardown", instanceId, status: "confirmed", reason });
    }
  });
}

export function reopenTeardown(store: Store, instanceId: number, vastId: number): Promise<void> {
  return exclusively(store, async (locked) => {
    const anew = {
      teardown: "pending",
      destroyAcceptedAt: null,
      goneAt: null,
      attempts: 0,
      nextAttemptAt: null,
    } as const;
    const reopened = await write(locked.db, and(hasId(instanceId), eq(instances.teardown, "confirmed")), anew);
    if (reopened.length === 0) return;
    const reason = `Vast instance ${vastId} showed up after its kill, and will be destroyed`;
    await appendEvent(locked, MONITOR, { type: "teardown", instanceId, status: "reopened", reason });
  });
}
