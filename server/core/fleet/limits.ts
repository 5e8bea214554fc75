import { HOUR, later, msBetween, SECOND } from "../../lib/clock";
import { compare } from "../../lib/compare";
import { dollars } from "../../lib/text";
import { type Actor, appendEvent, type Store } from "../../store";
import { setOwnLimits } from "../../store/instances";
import type { Instance, Workload } from "../../store/schema";
import { LIMIT_WORDS, type Limits } from "../../store/shapes/limits";
import type { Deadlines } from "../../store/shapes/states";
import { deadlinesOf } from "../workloads/workloads";
import { BILLED_COLUMNS, billedDph } from "./billing";
import { who, withInstance, wrongState } from "./orders";
import type { Uses } from "./services";

/** Shares of all that a limit allows. */
const DRAIN_SHARE = 0.1;
const WARNING_SHARE = 0.15;
const LONGEST_WARNING_MS = HOUR;
/** Money that lasts longer than this sets no end. */
const HORIZON_HOURS = 1e6;

export const LIMIT_COLUMNS = [
  ...BILLED_COLUMNS,
  "limits",
  "deadlines",
  "reprieveUntil",
  "origin",
  "createdAt",
  "createSentAt",
] as const;
type Limited = Pick<Instance, (typeof LIMIT_COLUMNS)[number]>;

/** When a limit runs out at the present price, and when the alert and the drain come before that. */
export interface End {
  code: "time_limit" | "spend_limit";
  /** Such as "its limit of 2 h". */
  limit: string;
  ofBudget: boolean;
  at: Date;
  drainAt: Date;
  warnAt: Date;
}

function timetable(at: Date, allowedMs: number, { draining }: Deadlines) {
  const drainAt = later(at, -Math.min(draining * SECOND, DRAIN_SHARE * allowedMs));
  return { at, drainAt, warnAt: later(drainAt, -Math.min(LONGEST_WARNING_MS, WARNING_SHARE * allowedMs)) };
}

function moneyTimetable(allowed: number, spent: number, dph: number, now: Date, deadlines: Deadlines) {
  if (spent >= allowed) return { at: now, drainAt: now, warnAt: now };
  const hoursLeft = (allowed - spent) / dph;
  return hoursLeft > HORIZON_HOURS ? null : timetable(later(now, hoursLeft * HOUR), (allowed / dph) * HOUR, deadlines);
}

function timeEnd({ limits: { maxHours }, origin, createSentAt, createdAt, deadlines }: Limited): End | null {
  const from = origin === "deployed" ? createSentAt : createdAt;
  if (maxHours === null || from === null) return null;
  const times = timetable(later(from, maxHours * HOUR), maxHours * HOUR, deadlines);
  return { code: "time_limit", limit: `its limit of ${Number(maxHours.toPrecision(4))} h`, ofBudget: false, ...times };
}

function spendEnd(row: Limited, spent: number | undefined, now: Date): End | null {
  const { maxDollars } = row.limits;
  if (maxDollars === null || spent === undefined) return null;
  const times = moneyTimetable(maxDollars, spent, billedDph(row), now, row.deadlines);
  return times && { code: "spend_limit", limit: `its limit of ${dollars(maxDollars)}`, ofBudget: false, ...times };
}

/** `dph` is what all the workload's rentals bill. Once they drain, the end no longer moves away as they go. */
export function budgetEnd(workload: Workload, spent: number, dph: number, now: Date): End | null {
  const { budget, budgetEndsAt, name } = workload;
  if (budget === null) return null;
  const projected = moneyTimetable(budget, spent, dph, now, deadlinesOf(workload));
  const fixedAt = budgetEndsAt && (projected && projected.at < budgetEndsAt ? projected.at : budgetEndsAt);
  const times = fixedAt ? { at: fixedAt, drainAt: now, warnAt: now } : projected;
  return times && { code: "spend_limit", limit: `the budget of ${name}, ${dollars(budget)}`, ofBudget: true, ...times };
}

/** The limit that ends this rental first. Without `spent` and `budget`, only its time counts. */
export function endOf(row: Limited, now: Date, spent?: number, budget?: End | null): End | null {
  const ends = [timeEnd(row), spendEnd(row, spent, now), budget].flatMap((end) => end ?? []);
  const [first] = ends.sort((a, b) => msBetween(b.at, a.at));
  if (!first) return null;
  const reprieveMs = row.reprieveUntil && now < row.reprieveUntil ? msBetween(first.at, row.reprieveUntil) : 0;
  if (reprieveMs <= 0) return first;
  return { ...first, at: later(first.at, reprieveMs), drainAt: later(first.drainAt, reprieveMs) };
}

/** What each limit of a live rental leaves. Null where it has none. */
export async function limitsLeft(store: Uses<"hooks">, instance: Instance) {
  const now = store.clock.now();
  const { id, state, limits } = instance;
  if (state === "killed") return { hours: null, dollars: null, endsAt: null };
  const time = endOf(instance, now);
  const spent = limits.maxDollars === null ? undefined : (await store.hooks.boundByInstances(store, [id])).get(id);
  return {
    hours: time ? Math.max(0, msBetween(now, time.at) / HOUR) : limits.maxHours,
    dollars: limits.maxDollars && Math.max(0, limits.maxDollars - (spent ?? 0)),
    /** By either, at the present price. */
    endsAt: endOf(instance, now, spent)?.at.toISOString() ?? null,
  };
}

/** These overrule the workload's from now on. */
export function setLimits(store: Store, actor: Actor, id: number, changes: Partial<Limits>): Promise<Limits> {
  return withInstance(store, id, async (locked, instance) => {
    if (instance.state === "killed") throw wrongState(instance, "given limits");
    const { after, changed, inWords } = compare(instance.limits, changes, LIMIT_WORDS);
    await setOwnLimits(locked.db, instance, changes);
    const reason = `Limits changed by ${who(actor)}: ${inWords}`;
    if (changed.length > 0) await appendEvent(locked, actor, { type: "note", instanceId: id, reason });
    return after;
  });
}
