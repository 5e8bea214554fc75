import { and, eq } from "drizzle-orm";
import { getWorkload } from "../../../core/workloads/workloads";
import { changedNames } from "../../../lib/compare";
import { Refusal } from "../../../lib/errors";
import { type Actor, appendEvent, type Db, exclusively, notify, type Store } from "../../../store";
import { type DemandRow, demand, instances } from "../../../store/schema";
import { withTaskCounts } from "./backlog";
import { type Demand, describeDemand, isStale } from "./status";

/** Carries the name of a workload whose demand changed. Readings are too frequent for the event log. */
export const DEMAND_CHANNEL = "demand";

export interface Reading {
  queued: number;
  running: number;
}

export async function findDemandRow(db: Db, workload: string): Promise<DemandRow | undefined> {
  const [row] = await db.select().from(demand).where(eq(demand.workload, workload));
  return row && withTaskCounts(db, row);
}

export function countRunningWorkers(db: Db, workload: string): Promise<number> {
  return db.$count(instances, and(eq(instances.workload, workload), eq(instances.state, "running")));
}

export async function readDemand({ db, clock }: Store, workload: string): Promise<Demand> {
  return describeDemand(await findDemandRow(db, workload), await countRunningWorkers(db, workload), clock.now());
}

/** Call it inside `exclusively`, so that a removal is never judged on a reading that has just been overtaken. */
export async function saveReading(locked: Store, row: DemandRow, { queued, running }: Reading): Promise<void> {
  const now = locked.clock.now();
  const wasStale = isStale(row, now);
  // Time without readings is not idle time.
  const idleSince = queued + running > 0 ? null : wasStale ? now : (row.idleSince ?? now);
  const starved = queued === 0 && running < (await countRunningWorkers(locked.db, row.workload));
  const starvedAt = starved ? now : row.starvedAt;
  await locked.db
    .update(demand)
    .set({ queued, running, reportedAt: now, idleSince, starvedAt, error: null })
    .where(eq(demand.workload, row.workload));
  if (wasStale || queued !== row.queued || running !== row.running)
    await notify(locked.db, DEMAND_CHANNEL, row.workload);
}

/** The first report makes pushing the workload's demand source. */
export function reportDemand(store: Store, workload: string, reading: Reading): Promise<Demand> {
  return exclusively(store, async (locked) => {
    const { name } = await getWorkload(locked.db, workload);
    await locked.db.insert(demand).values({ workload: name, source: "push" }).onConflictDoNothing();
    const row = await findDemandRow(locked.db, name);
    if (row?.source !== "push") {
      const place = row?.source === "tasks" ? "its tasks" : "Curio";
      throw new Refusal("CONFLICT", `The demand for ${name} is read from ${place}. Set its source to push first.`);
    }
    await saveReading(locked, row, reading);
    return readDemand(locked, name);
  });
}

export interface SourceChange
  extends Partial<Pick<DemandRow, "curioUrl" | "curioSchema" | "taskNames" | "staleSeconds">> {
  workload: string;
  source: "none" | DemandRow["source"];
}

const SOURCE_WORDS = {
  none: "has no source",
  push: "is pushed",
  curio: "is read from Curio's database",
  tasks: "is its queue of tasks",
};
const NO_READING = { queued: null, running: null, reportedAt: null, idleSince: null, error: null };

export function configureDemand(
  store: Store,
  actor: Actor,
  { workload, source, ...given }: SourceChange,
): Promise<Demand> {
  return exclusively(store, async (locked) => {
    const { name } = await getWorkload(locked.db, workload);
    const stored = await findDemandRow(locked.db, name);
    // With another source, the scaler would drain workers in the middle of a task.
    if (stored?.source === "tasks" && source !== "tasks" && (stored.queued || stored.running)) {
      throw new Refusal(
        "CONFLICT",
        `${name} has tasks that are queued or running. Wait for them, or cancel them first.`,
      );
    }
    if (source === "none") {
      if (!stored) return readDemand(locked, name);
      await locked.db.delete(demand).where(eq(demand.workload, name));
    } else {
      const curioUrl = source === "curio" ? (given.curioUrl ?? stored?.curioUrl) : null;
      if (source === "curio" && !curioUrl)
        throw new Refusal("BAD_REQUEST", "curioUrl: is needed to read Curio's database");
      const samePlace = source === stored?.source && curioUrl === stored.curioUrl;
      const values = { ...given, ...(samePlace ? {} : NO_READING), workload: name, source, curioUrl };
      if (stored && changedNames(stored, values).length === 0) return readDemand(locked, name);
      await locked.db.insert(demand).values(values).onConflictDoUpdate({ target: demand.workload, set: values });
    }
    const reason = `The demand for ${name} ${SOURCE_WORDS[source]}`;
    await appendEvent(locked, actor, { type: "demand", workload: name, action: "configured", reason });
    return readDemand(locked, name);
  });
}
