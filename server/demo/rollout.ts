import type { Uses } from "../core/fleet/services";
import { saveWorkload } from "../core/workloads/save";
import { findWorkload } from "../core/workloads/workloads";
import { startRollout } from "../features/rollouts/orders";
import { MINUTE } from "../lib/clock";
import { DEMO_WORKLOAD, VISITOR } from "./seed";

const AFTER_MS = 1.5 * MINUTE;

/** A new image goes out once the fleet has settled, so that a visitor sees a canary and the handovers. */
export async function rollOutNewImage(services: Uses<"redact" | "signal">): Promise<void> {
  await services.clock.sleep(AFTER_MS, services.signal);
  // A visitor's own edits, and an earlier run's rollout, are left as they are.
  if ((await findWorkload(services.db, DEMO_WORKLOAD))?.version !== 1) return;
  await saveWorkload(services, VISITOR, { name: DEMO_WORKLOAD, image: "example/cuzk-worker:1.1" });
  await startRollout(services, VISITOR, { name: DEMO_WORKLOAD, surge: 3 });
}
