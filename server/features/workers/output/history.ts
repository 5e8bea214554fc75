import { and, asc, eq, notInArray, sql } from "drizzle-orm";
import { BILLED_COLUMNS, billedDph } from "../../../core/fleet/billing";
import { currentRate } from "../../../core/fleet/summary";
import { RATE_COLUMNS, toRateView } from "../../../core/fleet/view";
import type { Feature } from "../../../core/monitor/jobs";
import { HOUR, SECOND } from "../../../lib/clock";
import { sum } from "../../../lib/sum";
import type { Store } from "../../../store";
import { mayBill, scanInstances } from "../../../store/instances";
import { fleetSamples, type Instance, instanceSamples, instances, workloads } from "../../../store/schema";
import { ratesByUnit, unitOf } from "./units";

const FINEST = { stepSeconds: 15, slots: 240 };
const COARSEST = { stepSeconds: 3_600, slots: 720 };
/** An hour, a day and 30 days. Rings need no pruning, and leave a dead instance its last hour in full detail. */
const RINGS = [FINEST, { stepSeconds: 300, slots: 288 }, COARSEST];
type Ring = typeof FINEST;

const spanOf = (ring: Ring) => ring.stepSeconds * ring.slots * SECOND;
export const LONGEST_HOURS = spanOf(COARSEST) / HOUR;

async function takeSample({ db }: Store, at: Date, stepSeconds: number, slot: number): Promise<void> {
  const billing = await scanInstances(db, [...BILLED_COLUMNS, ...RATE_COLUMNS, "workload"], mayBill);
  const running = billing.filter((row) => row.state === "running");
  const units = await db.select({ name: workloads.name, unit: workloads.unit }).from(workloads);
  const made = running.map((row) => ({ ...toRateView(row), workload: row.workload }));
  const totals = {
    at,
    rate: sum(made, currentRate),
    rates: ratesByUnit(made, (workload) => unitOf(units, workload)),
    dphTotal: sum(billing, billedDph),
    running: running.length,
  };
  await db
    .insert(fleetSamples)
    .values({ stepSeconds, slot, ...totals })
    .onConflictDoUpdate({ target: [fleetSamples.stepSeconds, fleetSamples.slot], set: totals });

  await db.execute(sql`
    insert into ${instanceSamples} (instance_id, step_seconds, slot, at, rate, gpu_util, gpu_temp)
    select id, ${stepSeconds}::integer, ${slot}::integer, ${at.toISOString()}::timestamptz,
      case when state = 'running' then measured_rate end, gpu_util, gpu_temp
    from ${instances} where ${notInArray(instances.state, ["requested", "stopped", "killed"])}
    on conflict (instance_id, step_seconds, slot) do update
    set at = excluded.at, rate = excluded.rate, gpu_util = excluded.gpu_util, gpu_temp = excluded.gpu_temp`);
}

async function sample(store: Store): Promise<void> {
  const at = store.clock.now();
  for (const { stepSeconds, slots } of RINGS) {
    const stepOf = (time: Date) => Math.floor(time.getTime() / SECOND / stepSeconds);
    const slot = stepOf(at) % slots;
    const [held] = await store.db
      .select({ at: fleetSamples.at })
      .from(fleetSamples)
      .where(and(eq(fleetSamples.stepSeconds, stepSeconds), eq(fleetSamples.slot, slot)));
    if (!held || stepOf(held.at) !== stepOf(at)) await takeSample(store, at, stepSeconds, slot);
  }
}

/** It looks more often than the finest step, so that a late timer skips none. */
export const history: Feature = () => ({ jobs: [{ name: "sample history", everyMs: 5 * SECOND, run: sample }] });

/** The finest ring that reaches back far enough, and the latest sample after it. `samples` are oldest first. */
function series<Sample extends { stepSeconds: number; at: Date }>(samples: Sample[], end: number, hours: number) {
  const inRange = samples.filter(({ at }) => at.getTime() > end - hours * HOUR);
  const reach = end - (inRange[0]?.at.getTime() ?? end);
  const { stepSeconds } = RINGS.find((ring) => spanOf(ring) >= reach) ?? COARSEST;
  const chosen = inRange.filter((each) => each.stepSeconds === stepSeconds);
  const latest = inRange.at(-1);
  if (latest && latest.at.getTime() !== chosen.at(-1)?.at.getTime()) chosen.push(latest);
  return { stepSeconds, chosen };
}

export async function fleetHistory({ db, clock }: Store, hours: number) {
  const samples = await db.select().from(fleetSamples).orderBy(asc(fleetSamples.at));
  const { stepSeconds, chosen } = series(samples, clock.now().getTime(), hours);
  const points = chosen.map(({ at, rate, rates, dphTotal, running }) => ({
    at: at.toISOString(),
    rate,
    rates,
    dphTotal,
    running,
  }));
  return { stepSeconds, points };
}

/** For a dead instance, the hours are counted back from its death. */
export async function instanceHistory({ db, clock }: Store, instance: Instance, hours: number) {
  const samples = await db
    .select()
    .from(instanceSamples)
    .where(eq(instanceSamples.instanceId, instance.id))
    .orderBy(asc(instanceSamples.at));
  const { stepSeconds, chosen } = series(samples, (instance.killedAt ?? clock.now()).getTime(), hours);
  const points = chosen.map(({ at, rate, gpuUtil, gpuTemp }) => ({ at: at.toISOString(), rate, gpuUtil, gpuTemp }));
  return { stepSeconds, points };
}
