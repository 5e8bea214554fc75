import { orderedEnv } from "../../core/workloads/env";
import { secretsOf } from "../../core/workloads/secrets";
import { listWorkloads } from "../../core/workloads/workloads";
import { type Db, readSettings } from "../../store";
import { type DemandRow, demand, revisions, runs, scalers, type Workload } from "../../store/schema";
import { DEFAULT_POLICY, type Policy } from "../../store/shapes/policy";
import { listChannels } from "../alerts/channels";

function demandOf({ source, curioUrl, curioSchema, taskNames, staleSeconds }: DemandRow) {
  return { source, ...(curioUrl !== null && { curioUrl }), curioSchema, taskNames, staleSeconds };
}

function entryOf(workload: Workload, policy: Partial<Policy> | undefined, source: DemandRow | undefined) {
  const { image, launch, diskGb, dataGb, filter, plainEnv, onstart, commands, ports, registry, health } = workload;
  const { selfStopMinutes, statusUrl, taskSlots, unit, minRate, maxCostPerUnit, bid, limits, budget, deadlines } =
    workload;
  return {
    ...{ image, launch, diskGb, dataGb, filter, env: Object.fromEntries(orderedEnv(workload)), plainEnv, registry },
    ...{ onstart, commands, ports, health, statusUrl, selfStopMinutes, taskSlots, unit, minRate, maxCostPerUnit, bid },
    ...{ limits, budget, deadlines, scaler: { ...DEFAULT_POLICY, ...policy } },
    // Submitting tasks or pushing demand sets a source, which a file that said "none" would take away again.
    ...(source && { demand: demandOf(source) }),
  };
}

/** A script may still hold a secret that has since been replaced. One that is now plain is none. */
async function pastSecrets(db: Db, workloads: Workload[]): Promise<string[]> {
  const kept = await db.select({ spec: revisions.spec, plainEnv: revisions.plainEnv }).from(revisions);
  const plain = new Set(workloads.flatMap(({ env, plainEnv }) => plainEnv.map((name) => env[name])));
  const secrets = kept.flatMap(({ spec, plainEnv }) => secretsOf({ ...spec, plainEnv, onstart: null }));
  return secrets.flatMap((secret) => (secret === null || plain.has(secret) ? [] : secret));
}

/** What is stored, secrets included, in the file's shape. The passing workloads of `run` are no part of it. */
export async function readStored(db: Db) {
  const ofRuns = new Set((await db.select({ name: runs.workload }).from(runs)).map(({ name }) => name));
  const workloads = (await listWorkloads(db)).filter(({ name }) => !ofRuns.has(name));
  const policies = new Map((await db.select().from(scalers)).map((row) => [row.workload, row.policy]));
  const sources = new Map((await db.select().from(demand)).map((row) => [row.workload, row]));
  const channels = await listChannels(db);
  const fleet = {
    settings: await readSettings(db),
    workloads: Object.fromEntries(
      workloads.map((each) => [each.name, entryOf(each, policies.get(each.name), sources.get(each.name))]),
    ),
    alerts: Object.fromEntries(
      channels.map(({ name, kind, url, secret, enabled, muted, kills }) => [
        name,
        { kind, url, secret, enabled, muted, kills },
      ]),
    ),
  };
  return { fleet, workloads, channels, ofRuns, pastSecrets: await pastSecrets(db, workloads) };
}
export type Stored = Awaited<ReturnType<typeof readStored>>;
export type Fleet = Stored["fleet"];

export const sameName = (one: string, other: string) => one.trim().toLowerCase() === other.trim().toLowerCase();
