import { and, eq } from "drizzle-orm";
import { BILLED_COLUMNS, billedDph } from "../../../core/fleet/billing";
import { isReady } from "../../../core/fleet/faults";
import type { Uses } from "../../../core/fleet/services";
import { MINUTE, msBetween } from "../../../lib/clock";
import { messageOf } from "../../../lib/errors";
import { sum } from "../../../lib/sum";
import { perHour, plural, storable } from "../../../lib/text";
import {
  appendEvent,
  type Condition,
  exclusively,
  MONITOR,
  readPolicy,
  type Store,
  syncConditions,
} from "../../../store";
import { isLive, scanInstances } from "../../../store/instances";
import { type DemandRow, demand, instances } from "../../../store/schema";
import { isStarting, TAKER_COLUMNS, takesTasks } from "./backlog";
import { readCurioDemand } from "./curio";
import { urlsByHost } from "./curio-url";
import { findDemandRow, readDemand, saveReading } from "./demand";
import type { Demand } from "./status";

/** The first search of the market takes a few minutes. */
const TIME_TO_RENT_MS = 5 * MINUTE;

async function pollOne(
  services: Uses<"redact" | "signal">,
  { workload, curioUrl, curioSchema, taskNames }: DemandRow,
): Promise<void> {
  if (!curioUrl) return;
  services.redact.learn(curioUrl, urlsByHost(curioUrl)[0]?.password);
  const outcome = await readCurioDemand({ url: curioUrl, schema: curioSchema, taskNames }, services.signal).catch(
    (error) => storable(services.redact(`Curio's database cannot be read: ${messageOf(error)}`), 500),
  );
  if (services.signal.aborted) return;
  await exclusively(services, async (locked) => {
    const row = await findDemandRow(locked.db, workload);
    // The operator may have changed the source while the query was out.
    if (row?.curioUrl !== curioUrl) return;
    if (typeof outcome !== "string") return saveReading(locked, row, outcome);
    await locked.db.update(demand).set({ error: outcome }).where(eq(demand.workload, workload));
  });
}

export async function pollCurio(services: Uses<"redact" | "signal">): Promise<void> {
  const rows = await services.db.select().from(demand).where(eq(demand.source, "curio"));
  await Promise.all(rows.map((row) => pollOne(services, row)));
}

function newsOf(workload: string, { status, queued, running, error }: Demand): [DemandRow["announced"], string] {
  if (status === "unknown")
    return ["unknown", `The demand for ${workload} is unknown: ${error ?? "reports have stopped"}`];
  if (status === "idle") return ["idle", `${workload} has no work`];
  return ["work", `${workload} has work: ${queued} queued, ${running} running`];
}

/** Logs work arriving, ending or going unknown, and keeps the conditions that demand raises true. */
export async function announceDemand(store: Store): Promise<void> {
  const wanted: Condition[] = [];
  for (const { workload, announced } of await store.db.select().from(demand)) {
    const current = await readDemand(store, workload);
    if (current.status === "none") continue;
    const [action, reason] = newsOf(workload, current);
    if (action !== announced) {
      await exclusively(store, async (locked) => {
        await locked.db.update(demand).set({ announced: action }).where(eq(demand.workload, workload));
        await appendEvent(locked, MONITOR, { type: "demand", workload, action, reason });
      });
    }
    if (current.source === "tasks") wanted.push(...(await tasksUntaken(store, workload, current)));
    else if (current.workersDead && current.queued) {
      const queue = `${plural(current.queued, "task")} queued${current.stale ? " at the last report" : ""}`;
      wanted.push({ kind: "workers_dead", workload, message: `${workload} has ${queue} and no running worker.` });
    }
    if (current.status === "unknown") wanted.push(...(await silenceAtACost(store, workload, current)));
  }
  await syncConditions(store, ["workers_dead", "demand_silent"], wanted);
}

/** A fleet that starts from zero has no running worker for a while, and that is no alarm. */
async function tasksUntaken({ db, clock }: Store, workload: string, reading: Demand): Promise<Condition[]> {
  if (!reading.queued || reading.running) return [];
  const isAuto = (await readPolicy(db, workload)).mode === "auto";
  const waitedMs = msBetween(new Date(reading.reportedAt ?? 0), clock.now());
  if (waitedMs < (isAuto ? TIME_TO_RENT_MS : MINUTE)) return [];
  const live = await scanInstances(db, TAKER_COLUMNS, and(eq(instances.workload, workload), isLive));
  if (live.some((row) => takesTasks(row) || isStarting(row))) return [];
  const advice = live.some(isReady)
    ? "Its workers' script is too old for tasks: reboot them."
    : isAuto
      ? "The Autopilot page says what holds up a rental."
      : "Deploy one, or set its autopilot to auto.";
  const message = `${workload} has ${plural(reading.queued, "task")} queued and no worker that takes them. ${advice}`;
  return [{ kind: "workers_dead", workload, message }];
}

/** The scaler removes nothing while demand is unknown, so whatever is rented stays. */
async function silenceAtACost({ db }: Store, workload: string, reading: Demand): Promise<Condition[]> {
  if (reading.reportedAt === null) return [];
  const rented = await scanInstances(db, BILLED_COLUMNS, and(eq(instances.workload, workload), isLive));
  if (rented.length === 0) return [];
  const last = reading.active || reading.demandQueued ? "work" : "no work";
  const stake = `${plural(rented.length, "instance")} at ${perHour(sum(rented, billedDph))}`;
  const message = `The demand for ${workload} is unknown since it last reported ${last}. That keeps ${stake}, unless an idle limit ends them.`;
  return [{ kind: "demand_silent", workload, message }];
}
