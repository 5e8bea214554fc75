import { eq } from "drizzle-orm";
import type { FleetStatus } from "../../api/live/protocol";
import { publicUrlProblem } from "../../cli/wiring/config";
import type { Services } from "../../cli/wiring/services";
import { openConditions } from "../../store/conditions";
import { findInstance } from "../../store/instances/read";
import { instances, workloads } from "../../store/schema";
import { readSettings } from "../../store/settings";
import { readAllowance } from "../market/allowance";
import { lastKnownCredit, readInventory } from "./account";
import { listUnmanaged } from "./unmanaged";

export async function readFleetStatus(services: Services): Promise<FleetStatus> {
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
