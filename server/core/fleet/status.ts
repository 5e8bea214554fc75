import { and, eq, isNotNull } from "drizzle-orm";
import { type Config, publicUrlProblem } from "../../lib/config";
import { openConditions, readSettings } from "../../store";
import { fleetAccount, otherAccount } from "../../store/fleet-account";
import { findInstance, isLive } from "../../store/instances";
import { instances, workloads } from "../../store/schema";
import type { ConditionKind, ConditionView } from "../../store/shapes/condition-kinds";
import { type Allowance, readAllowance } from "../market/allowance";
import { lastKnownCredit, readInventory } from "./account";
import { wasReached } from "./address";
import type { Uses } from "./services";
import { listUnmanaged, type UnmanagedView } from "./unmanaged";

export interface FleetStatus {
  demo: boolean;
  /** An instance whose `managerUrl` is another has yet to learn it. */
  publicUrl: string | null;
  workerLink: Config["workerLink"];
  caps: { maxDph: number; maxInstances: number };
  /** Dollars left on the Vast account. */
  credit: number | null;
  /** `known` is false while Vast's list cannot be read whole. */
  inventory: { known: boolean; sweptAt: string | null; error: string | null };
  /** The day's rows of Vast's search. */
  search: Allowance;
  /** A hold (`fleet.releaseHold`) and paused workloads (`workloads.resume`) are among these. */
  conditions: ConditionView[];
  unmanaged: UnmanagedView[];
  /** The fleet's Vast account, and while `wrong_account` is open, the key's. */
  account: { id: number | null; otherId: number | null };
  checklist: Record<"keyAccepted" | "publicUrlSet" | "workloadMade" | "deployed" | "workerHeard", boolean>;
}

export async function readFleetStatus(services: Uses<"config" | "installationId">): Promise<FleetStatus> {
  const { db, config } = services;
  const { maxDph, maxInstances } = await readSettings(db);
  const inventory = await readInventory(services);
  const conditions = await openConditions(db);
  const isOpen = (wanted: ConditionKind) => conditions.some(({ kind }) => kind === wanted);
  const other = isOpen("wrong_account") ? await otherAccount.read(db) : undefined;
  return {
    demo: config.demo,
    publicUrl: config.publicUrl ?? null,
    workerLink: config.workerLink,
    caps: { maxDph, maxInstances },
    credit: await lastKnownCredit(db),
    inventory,
    search: await readAllowance(services, config.searchRows),
    conditions,
    unmanaged: await listUnmanaged(services),
    account: { id: (await fleetAccount.read(db))?.id ?? null, otherId: other?.id ?? null },
    checklist: {
      keyAccepted: inventory.sweptAt !== null && !isOpen("key_refused"),
      publicUrlSet: publicUrlProblem(config) === null,
      workloadMade: (await db.$count(workloads)) > 0,
      deployed: (await findInstance(db, eq(instances.origin, "deployed"))) !== undefined,
      workerHeard:
        (await wasReached(db, config)) ||
        (await findInstance(db, and(isLive, isNotNull(instances.runnerId)))) !== undefined,
    },
  };
}
