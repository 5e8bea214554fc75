import { and, eq } from "drizzle-orm";
import { commitments } from "../../core/fleet/commitments";
import { missingBenchmark } from "../../core/workloads/benchmark-gate";
import { sum } from "../../lib/sum";
import { plural } from "../../lib/text";
import type { Store } from "../../store";
import { isLive } from "../../store/instances";
import { instances } from "../../store/schema";
import type { Change, FieldChange } from "./changes";
import type { Fleet, Stored } from "./stored";

const CAPS = /^(maxDph|maxInstances|dailyBudget|budget|scaler\.max(Dph|Instances))$/;
const TARGETS = /^scaler\.(targetRate|minInstances)$/;

function isTightening({ field, before, after }: FieldChange): boolean {
  if (typeof after !== "number") return false;
  if (typeof before === "number") return after < before && (CAPS.test(field) || TARGETS.test(field));
  return CAPS.test(field);
}

/**
 * The most that autopilots may add to what is billed now. Only the caps bound that, since prices and rates are not
 * known ahead. An autopilot counts if its workload changes other than by a lower limit, or a cap of the fleet rises.
 * Another idea of idleness counts too, since idle workers are replaced.
 */
export async function mostAdded(store: Store, { settings, workloads }: Fleet, changes: Change[]): Promise<number> {
  const loosened = changes.filter(({ kind, fields }) =>
    fields.some(
      (each) =>
        !isTightening(each) && (kind === "workload" || CAPS.test(each.field) || each.field === "idleWarnMinutes"),
    ),
  );
  const isStirred = (name: string) => loosened.some((change) => change.kind === "settings" || change.name === name);
  const rooms: number[] = [];
  for (const [name, { scaler }] of Object.entries(workloads)) {
    if (scaler.mode !== "auto" || scaler.maxInstances === 0 || !isStirred(name)) continue;
    const { dph } = await commitments(store, {}, eq(instances.workload, name));
    rooms.push(Math.max(0, (scaler.maxDph ?? settings.maxDph) - dph));
  }
  const fleetRoom = settings.maxInstances === 0 ? 0 : settings.maxDph - (await commitments(store)).dph;
  return Math.max(
    0,
    Math.min(
      fleetRoom,
      sum(rooms, (room) => room),
    ),
  );
}

/** What a change does beyond its field, above all to rentals that are live. */
export async function warningsOf({ db }: Store, before: Stored, after: Stored, changes: Change[]): Promise<string[]> {
  const [was, is] = [before.fleet.settings, after.fleet.settings];
  const warnings: string[] = [];
  if (is.reapUnregistered && !was.reapUnregistered) {
    warnings.push("reapUnregistered destroys the account's rentals that no manager made and that do not register.");
  }
  if (is.retentionDays < was.retentionDays)
    warnings.push(`History older than ${plural(is.retentionDays, "day")} is deleted.`);

  for (const workload of after.workloads) {
    const { name, revision } = workload;
    const fields = changes.find((change) => change.kind === "workload" && change.name === name)?.fields;
    if (!fields) continue;
    const gate = missingBenchmark(workload);
    if (gate) warnings.push(`${name}: ${gate}`);
    const live = await db.$count(instances, and(eq(instances.workload, name), isLive));
    if (live === 0) continue;
    const touches = (pattern: RegExp) => fields.some(({ field }) => pattern.test(field));
    const has = `${name} has ${plural(live, "live instance")}`;
    if (revision !== before.workloads.find((each) => each.name === name)?.revision) {
      warnings.push(
        `${has}, which stay as they are until a rollout to revision ${revision}, or take its commands when they restart. A rollout under way is cancelled.`,
      );
    }
    if (touches(/^(limits|deadlines|budget)\b/)) warnings.push(`${has}, which its new limits may end at once.`);
    if (touches(/^(scaler\.|demand\.|taskSlots)/) && after.fleet.workloads[name]?.scaler.mode === "auto") {
      warnings.push(`${has}, which its autopilot may drain and destroy.`);
    }
  }
  return warnings;
}
