import { eq } from "drizzle-orm";
import { publicUrlProblem } from "../../lib/config";
import { openConditions, readSettings } from "../../store";
import { findInstance } from "../../store/instances";
import { instances, workloads } from "../../store/schema";
import type { ConditionView } from "../../store/shapes/condition-kinds";
import { type Allowance, readAllowance } from "../market/allowance";
import { lastKnownCredit, readInventory } from "./account";
import type { Uses } from "./services";
import { listUnmanaged, type UnmanagedView } from "./unmanaged";

export interface FleetStatus {
  demo: boolean;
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
  checklist: { keyAccepted: boolean; publicUrlSet: boolean; workloadMade: boolean; deployed: boolean };
}

export async function readFleetStatus(services: Uses<"config" | "installationId">): Promise<FleetStatus> {
  const { db, config } = services;
  const { maxDph, maxInstances } = await readSettings(db);
  const inventory = await readInventory(services);
  const conditions = await openConditions(db);
  return {
    demo: config.demo,
    caps: { maxDph, maxInstances },
    credit: await lastKnownCredit(db),
    inventory,
    search: await readAllowance(services, config.searchRows),
    conditions,
    unmanaged: await listUnmanaged(services),
    checklist: {
      keyAccepted: inventory.sweptAt !== null && !conditions.some(({ kind }) => kind === "key_refused"),
      publicUrlSet: publicUrlProblem(config) === null,
      workloadMade: (await db.$count(workloads)) > 0,
      deployed: (await findInstance(db, eq(instances.origin, "deployed"))) !== undefined,
    },
  };
}
