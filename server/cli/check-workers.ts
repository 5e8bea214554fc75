import { hearsLegacyWorkers, LEGACY_LISTEN_FIX, legacyListenProblem } from "../features/workers/legacy/report-problem";
import type { Config } from "../lib/config";
import { SetupError } from "../lib/errors";
import { LINKED_SELF_STOP_MINUTES } from "../store/shapes/link";
import { type Check, verdictsOn } from "./checks";
import { withLink } from "./link";

async function workloadsFound(config: Config, task: "legacyWorkloads" | "workloadsWithoutSsh") {
  try {
    return (await withLink(config, (link) => link.run(task))).names;
  } catch (error) {
    // A new database has no workloads, and one that does not open has a check of its own.
    if (error instanceof SetupError) return [];
    throw error;
  }
}

export async function checkLegacyListener(config: Config): Promise<Check[]> {
  if (hearsLegacyWorkers(config)) return [];
  return (await workloadsFound(config, "legacyWorkloads")).map((workload) => ({
    name: "Legacy listener",
    status: "failed",
    detail: legacyListenProblem(workload),
    fix: LEGACY_LISTEN_FIX,
  }));
}

/** Nothing can be dialled without a rental, so `--rent` is the real test. */
export async function checkSshLink(config: Config): Promise<Check[]> {
  if (config.workerLink !== "ssh") return [];
  const { ok, warning } = verdictsOn("Worker link");
  const selfStop = `A rental stops itself after ${LINKED_SELF_STOP_MINUTES} minutes without the manager`;
  const undialled = config.publicUrl ? [] : await workloadsFound(config, "workloadsWithoutSsh");
  return [
    ok(`The manager dials its workers over SSH, so it needs no public address. ${selfStop}; --rent tries a link`),
    ...undialled.map((name) =>
      warning(`${name} is launched without SSH, so it cannot be deployed`, "Launch it with SSH, or set PUBLIC_URL."),
    ),
  ];
}
