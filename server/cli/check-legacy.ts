import { hearsLegacyWorkers, LEGACY_LISTEN_FIX, legacyListenProblem } from "../features/workers/legacy/report-problem";
import type { Config } from "../lib/config";
import { SetupError } from "../lib/errors";
import type { Check } from "./checks";
import { withLink } from "./link";

export async function checkLegacyListener(config: Config): Promise<Check[]> {
  if (hearsLegacyWorkers(config)) return [];
  try {
    const { names } = await withLink(config, (link) => link.run("legacyWorkloads"));
    return names.map((workload) => ({
      name: "Legacy listener",
      status: "failed",
      detail: legacyListenProblem(workload),
      fix: LEGACY_LISTEN_FIX,
    }));
  } catch (error) {
    // A new database has no workloads, and one that does not open has a check of its own.
    if (error instanceof SetupError) return [];
    throw error;
  }
}
