import { and, eq } from "drizzle-orm";
import { type Config, isLoopback } from "../config";
import type { Db } from "../db/database";
import { instances, type Workload } from "../db/schema";
import { findInstance } from "../fleet/instances";
import { PRESETS } from "../workloads/presets";

/** An image can be rebuilt to report as any worker does and keep the preset's `onstart`, which only its workers show. */
export async function hasReportedByToken(db: Db, workload: string): Promise<boolean> {
  return (await findInstance(db, and(eq(instances.workload, workload), eq(instances.tokenUsed, true)))) !== undefined;
}

/** Why this workload's workers would be rented only to miss their deadline unheard, or null if they could report. */
export function legacyReportProblem(
  { demo, vast, legacyListen }: Config,
  { name, onstart }: Pick<Workload, "name" | "onstart">,
  reportedByToken = false,
): string | null {
  // Simulated workers use their token, whatever the image.
  const simulated = demo || isLoopback(new URL(vast.url).hostname);
  const startsGoImage = onstart?.includes(PRESETS.cuzk.workload.onstart) && !onstart.includes("VAST_MANAGER_");
  if (legacyListen || simulated || reportedByToken || !startsGoImage) return null;
  return (
    `${name} starts a CuZK image, which reports only to the legacy listener, and LEGACY_LISTEN is off. ` +
    "Set it to where the workers' tunnel ends, such as 127.0.0.1:1235, and restart. " +
    "If the image reports to VAST_MANAGER_URL instead, name that variable in a comment in its onstart."
  );
}
