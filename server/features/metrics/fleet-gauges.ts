import { and } from "drizzle-orm";
import { Gauge, Registry } from "prom-client";
import { readInventory } from "../../core/fleet/account";
import { BILLED_COLUMNS, billedDph } from "../../core/fleet/billing";
import { isReady } from "../../core/fleet/faults";
import type { Uses } from "../../core/fleet/services";
import { currentRate } from "../../core/fleet/summary";
import { RATE_COLUMNS, toRateView } from "../../core/fleet/view";
import { msBetween, SECOND } from "../../lib/clock";
import { groupBy } from "../../lib/group-by";
import { sum } from "../../lib/sum";
import { narrowed, openConditions, readOpenBatches, readSettings, type Scope, withinScope } from "../../store";
import { isLive, isTearingDown, scanInstances } from "../../store/instances";
import { instances } from "../../store/schema";
import { CONDITION_KINDS } from "../../store/shapes/condition-kinds";
import { STATES } from "../../store/shapes/states";
import { listChannels } from "../alerts/channels";
import { costOutlook } from "../costs/outlook";

export const PREFIX = "vast_manager_";

type Sample = [labels: Record<string, string>, value: number];

/** Read from the database for one scrape, so every replica gives the same figures. What is unknown is left out. */
export async function readFleetGauges(services: Uses<"installationId">, scope: Scope): Promise<Registry> {
  const { db, clock } = services;
  const registry = new Registry();
  function gauge(name: string, help: string, value: number | null | Sample[]) {
    const samples: Sample[] = typeof value === "number" ? [[{}, value]] : (value ?? []);
    if (!samples[0]) return;
    const metric = new Gauge({
      name: PREFIX + name,
      help,
      labelNames: Object.keys(samples[0][0]),
      registers: [registry],
    });
    for (const sample of samples) metric.set(...sample);
  }

  const own = withinScope(instances.workload, scope);
  const live = await scanInstances(db, ["workload", ...BILLED_COLUMNS, ...RATE_COLUMNS], and(isLive, own));
  const inState = (state: string) => live.filter((row) => row.state === state);
  const liveStates = STATES.filter((state) => state !== "killed");
  const counts = liveStates.map((state): Sample => [{ state }, inState(state).length]);
  const rates = [...groupBy(inState("running"), (row) => row.workload ?? "")].map(
    ([workload, rows]): Sample => [{ workload }, sum(rows.map(toRateView), currentRate)],
  );
  const idle = live.filter((row) => row.idleSince);
  gauge("instances", "Live managed instances", counts);
  gauge("rate_units_per_hour", "Output of the running instances", rates);
  gauge("instances_ready", "Running instances that pass their health check", live.filter(isReady).length);
  gauge("idle_dollars_per_hour", "What idle instances bill", sum(idle, billedDph));
  gauge(
    "teardowns_pending",
    "Killed instances that may still bill",
    await db.$count(instances, and(isTearingDown, own)),
  );

  const openBatches = narrowed(await readOpenBatches(db), scope);
  const unfinished = [...groupBy(openBatches, (batch) => batch.workload)].flatMap(([workload, own]) =>
    (["queued", "running"] as const).map((state): Sample => [{ workload, state }, sum(own, (batch) => batch[state])]),
  );
  gauge("tasks", "Unfinished tasks", unfinished);

  const outlook = await costOutlook(services, scope);
  gauge("spend_dollars_per_hour", "The most that managed instances may be billing", outlook.dph);
  gauge("spent_today_dollars", "Cost of managed instances since midnight UTC", outlook.today);
  if (scope !== null) return registry;

  const { maxDph, maxInstances } = await readSettings(db);
  gauge("unmanaged_dollars_per_hour", "What the account's other rentals bill", outlook.unmanagedDph);
  gauge("credit_dollars", "The account's credit when last read", outlook.credit);
  gauge("daily_budget_dollars", "The dailyBudget setting", outlook.dailyBudget);
  gauge("max_dollars_per_hour", "The maxDph setting", maxDph);
  gauge("max_instances", "The maxInstances setting", maxInstances);

  const { known, sweptAt } = await readInventory(services);
  const sweepAge = sweptAt === null ? null : msBetween(new Date(sweptAt), clock.now()) / SECOND;
  gauge("inventory_known", "1 while Vast's list of instances is fresh", Number(known));
  gauge("last_sweep_age_seconds", "Time since the last whole listing of Vast's instances", sweepAge);

  const open = await openConditions(db);
  const conditions = Object.entries(CONDITION_KINDS).map(
    ([kind, { severity }]): Sample => [{ kind, severity }, open.filter((condition) => condition.kind === kind).length],
  );
  gauge("conditions", "Open conditions that need an operator", conditions);
  const failures = (await listChannels(db)).map(({ name, failures }): Sample => [{ channel: name }, failures]);
  gauge("alert_channel_failures", "Failed deliveries since the last success", failures);
  return registry;
}
