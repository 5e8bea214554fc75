import { and, desc, eq, gt, isNotNull, isNull, or } from "drizzle-orm";
import { readInventory } from "../../core/fleet/account";
import { ENDPOINT_COLUMNS } from "../../core/fleet/endpoints";
import { NO_WORK_COLUMNS } from "../../core/fleet/no-work";
import { REVISION_COLUMNS } from "../../core/fleet/outdated";
import { listRevisions } from "../../core/workloads/revisions";
import { findRollout } from "../../core/workloads/rollout-state";
import type { Store } from "../../store";
import { isLive, scanInstances } from "../../store/instances";
import { hostResults, type Instance, instances, type Workload } from "../../store/schema";
import { readSituation } from "../autopilot/scaler/situation";

const COLUMNS = [
  ...NO_WORK_COLUMNS,
  ...REVISION_COLUMNS,
  ...ENDPOINT_COLUMNS,
  ...(["pinned", "warning", "killCode", "killReason", "failureCause", "deadlines"] as const),
  ...(["gpuName", "numGpus", "dphTotal", "diskGb", "ownLimits", "vastId", "createSentAt"] as const),
  ...(["benchRate", "measuredRate", "rateSuspect", "degraded", "scriptVersion", "lastHeartbeatAt"] as const),
  "linkTrouble",
] as const;
export type Row = Pick<Instance, (typeof COLUMNS)[number]>;

const BENCHMARKS_COMPARED = 500;

/** All that the next step of a workload's rollout depends on. It never calls Vast, so it can run in a transaction. */
export async function readScene(store: Store, workload: Workload) {
  const { db, clock } = store;
  const rollout = await findRollout(db, workload.name);
  const diedSince = rollout && and(eq(instances.revision, rollout.revision), gt(instances.killedAt, rollout.startedAt));
  const matters = or(isLive, isNotNull(instances.trial), diedSince);
  const passed = and(isNotNull(hostResults.rate), isNull(hostResults.failure), eq(hostResults.suspect, false));
  const { sweptAt } = await readInventory(store);
  return {
    now: clock.now(),
    sweptAt: sweptAt === null ? null : new Date(sweptAt),
    workload,
    rollout,
    rows: await scanInstances(db, COLUMNS, and(eq(instances.workload, workload.name), matters)),
    specs: new Map((await listRevisions(db, workload.name)).map(({ revision, spec }) => [revision, spec])),
    /** Of the revision that is being left, newest first. */
    benchmarks: await db
      .select()
      .from(hostResults)
      .where(and(eq(hostResults.workload, workload.name), eq(hostResults.revision, rollout?.from ?? 0), passed))
      .orderBy(desc(hostResults.id))
      .limit(BENCHMARKS_COMPARED),
    situation: await readSituation(store, workload),
  };
}
export type Scene = Awaited<ReturnType<typeof readScene>>;
