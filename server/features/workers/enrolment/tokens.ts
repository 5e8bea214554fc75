import { eq } from "drizzle-orm";
import { requirePublicUrl } from "../../../core/fleet/may-spend";
import type { Uses } from "../../../core/fleet/services";
import { DEFAULT_ONSTART } from "../../../core/workloads/onstart";
import { getWorkload } from "../../../core/workloads/workloads";
import { hashSecret, newSecret } from "../../../lib/secrets";
import { type Actor, appendEvent, exclusively, type Store } from "../../../store";
import { type Workload, workloads } from "../../../store/schema";

/** Replaces the workload's token. The reply, shown once, is what to start a rental with. */
export async function createEnrolmentToken(services: Uses<"config">, actor: Actor, name: string) {
  const managerUrl = requirePublicUrl(services);
  const token = newSecret("enrolment");
  const workload = await storeHash(services, actor, name, hashSecret(token));
  return {
    token,
    image: workload.image,
    env: { VAST_MANAGER_URL: managerUrl, VAST_MANAGER_TOKEN: token },
    onstart: workload.onstart ?? DEFAULT_ONSTART,
  };
}

/** Instances that have joined keep their own tokens. */
export async function revokeEnrolmentToken(store: Store, actor: Actor, name: string): Promise<void> {
  await storeHash(store, actor, name, null);
}

function storeHash(store: Store, actor: Actor, name: string, enrolmentTokenHash: string | null): Promise<Workload> {
  return exclusively(store, async (locked) => {
    const workload = await getWorkload(locked.db, name);
    if (workload.enrolmentTokenHash === enrolmentTokenHash) return workload;
    await locked.db.update(workloads).set({ enrolmentTokenHash }).where(eq(workloads.name, workload.name));
    const reason = `Enrolment token of ${workload.name} ${enrolmentTokenHash ? "created" : "revoked"}`;
    await appendEvent(locked, actor, { type: "workload", workload: workload.name, action: "saved", reason });
    return workload;
  });
}
