import { and, gt, or, type SQL } from "drizzle-orm";
import { DAY, iso, later } from "../../lib/clock";
import { type Scope, type Store, withinScope } from "../../store";
import { mayBill, scanInstances } from "../../store/instances";
import { type Instance, instances } from "../../store/schema";
import { isLinked } from "../../store/shapes/link";
import { BILLED_COLUMNS, billedDph } from "./billing";
import { ENDPOINT_COLUMNS, endpointsOf } from "./endpoints";
import { FAULT_COLUMNS, faultOf, isReady, SYMPTOM_COLUMNS, symptomsOf } from "./faults";
import { isKept, KEPT_COLUMNS } from "./kept";
import { isOutdated, REVISION_COLUMNS } from "./outdated";

export const RATE_COLUMNS = [...FAULT_COLUMNS, "idleSince", "measuredRate", "benchRate"] as const;

/** The part of the view that says what it makes. */
export function toRateView(row: Pick<Instance, (typeof RATE_COLUMNS)[number]>) {
  const { state, idleSince, measuredRate, benchRate } = row;
  return { idle: idleSince !== null && state !== "killed", fault: faultOf(row)?.code ?? null, measuredRate, benchRate };
}

export const VIEW_COLUMNS = [
  ...BILLED_COLUMNS,
  ...RATE_COLUMNS,
  ...SYMPTOM_COLUMNS,
  ...KEPT_COLUMNS,
  ...ENDPOINT_COLUMNS,
  "limits",
  "id",
  "vastId",
  "workload",
  ...REVISION_COLUMNS,
  "trial",
  "scriptVersion",
  "managerUrl",
  "linkTrouble",
  "stateSince",
  "deadlineAt",
  "warning",
  "killCode",
  "killReason",
  "killedAt",
  "lastError",
  "createdAt",
  "endsAt",
  "offerId",
  "machineId",
  "gpuName",
  "numGpus",
  "location",
  "hardware",
  "bid",
  "runnerId",
  "minRate",
  "rateSuspect",
  "degraded",
  "pinned",
  "gpuUtil",
  "gpuTemp",
  "memUsedGb",
  "progress",
] as const;

/** What a dashboard's table holds for each instance. */
export function toView(row: Pick<Instance, (typeof VIEW_COLUMNS)[number]>) {
  const output = toRateView(row);
  return {
    id: row.id,
    vastId: row.vastId,
    workload: row.workload,
    revision: row.revision,
    outdated: isOutdated(row),
    /** A rollout has yet to pass it: as the replacement of another instance, or updated where it is. */
    trial: row.state === "killed" ? null : (row.trial?.role ?? null),
    /** Its job is down, or about to be, on our order. */
    interruption: row.interruption?.kind ?? null,
    scriptVersion: row.scriptVersion,
    managerUrl: row.managerUrl,
    /** Null unless the manager dials it. */
    link: isLinked(row) ? { trouble: row.state === "killed" ? null : row.linkTrouble } : null,
    origin: row.origin,
    /** Adopted by hand: only an order destroys it. */
    kept: isKept(row),
    state: row.state,
    stateSince: row.stateSince.toISOString(),
    // A running worker's deadline moves with each heartbeat; `warning` says when one is late.
    deadlineAt: row.state === "running" ? null : iso(row.deadlineAt),
    warning: row.warning ?? (output.idle ? "It is idle: it does no work, and bills in full" : null),
    /** Running, and passing its health check if it has one. */
    ready: isReady(row),
    health: row.state === "running" ? (row.vitals?.health ?? null) : null,
    ...output,
    idleSince: output.idle ? iso(row.idleSince) : null,
    symptoms: symptomsOf(row),
    limits: row.limits,
    vastStatus: row.vastStatus,
    killCode: row.killCode,
    killReason: row.killReason,
    killedAt: iso(row.killedAt),
    teardown: row.teardown,
    /** Why the last create, stop, start or destroy failed, while it is being retried. */
    lastError: row.lastError,
    createdAt: row.createdAt.toISOString(),
    /** When its contract ends, and Vast stops it for good. */
    endsAt: iso(row.endsAt),
    offerId: row.offerId,
    machineId: row.machineId,
    gpuName: row.gpuName,
    numGpus: row.numGpus,
    location: row.location,
    cpuRamMb: row.hardware?.cpuRamMb ?? null,
    ssh: row.network?.ssh ?? null,
    ...endpointsOf(row),
    bid: row.bid,
    dphTotal: row.dphTotal,
    billedDph: billedDph(row),
    runnerId: row.runnerId,
    minRate: row.minRate,
    rateSuspect: row.rateSuspect,
    degraded: row.degraded,
    pinned: row.pinned,
    gpuUtil: row.gpuUtil,
    gpuTemp: row.gpuTemp,
    memUsedGb: row.memUsedGb,
    /** Of the current phase, from 0 to 1. */
    progress: row.progress,
  };
}
export type InstanceView = ReturnType<typeof toView>;

/** What the instance's own page adds. */
export function toDetail(row: Instance) {
  return {
    ...toView(row),
    label: row.label,
    createdBy: row.createdBy,
    hostId: row.hostId,
    diskGb: row.diskGb,
    dphStorage: row.dphStorage,
    vastMessage: row.vastMessage,
    hardware: row.hardware,
    network: row.network,
    lastHeartbeatAt: iso(row.lastHeartbeatAt),
    goneAt: iso(row.goneAt),
    /** Those of `limits` that overrule the workload's. */
    ownLimits: row.ownLimits,
  };
}
export type InstanceDetail = ReturnType<typeof toDetail>;

/** How long a killed instance stays in the fleet's list. */
export const LISTED_AFTER_DEATH_MS = DAY;

export function isListed(now: Date, scope: Scope = null): SQL | undefined {
  const diedLately = gt(instances.killedAt, later(now, -LISTED_AFTER_DEATH_MS));
  return and(or(mayBill, diedLately), withinScope(instances.workload, scope));
}

/** Every instance that may bill or was killed in the last day. */
export async function listInstances({ db, clock }: Store, scope: Scope = null): Promise<InstanceView[]> {
  return (await scanInstances(db, VIEW_COLUMNS, isListed(clock.now(), scope))).map(toView);
}
