import { eq } from "drizzle-orm";
import { openConditions } from "../conditions/conditions";
import { publicUrlProblem } from "../config";
import { instances, workloads } from "../db/schema";
import { findInstance } from "../fleet/instances";
import { listUnmanaged } from "../fleet/unmanaged";
import { readAllowance } from "../market/allowance";
import { lastKnownCredit, readInventory } from "../monitor/account";
import type { Services } from "../services";
import { readSettings } from "../settings/settings";
import type { FleetStatus } from "./protocol";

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
