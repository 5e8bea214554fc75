import { SECOND } from "../../lib/clock";
import type { Instance, Workload } from "../../store/schema";
import { isLinked, LINKED_SELF_STOP_MINUTES } from "../../store/shapes/link";
import { type CreateBody, createBody } from "../../vast/create-body";
import { NO_GATE } from "./benchmark-gate";
import { orderedEnv } from "./env";
import { DEFAULT_ONSTART } from "./onstart";

export interface Launch {
  label: string;
  managerUrl: string;
  token: string;
  vastUrl: string;
  /** When its time is up. */
  endsAt: Date | null;
}

export function selfStopSeconds({ selfStopMinutes }: Workload, managerUrl: string | null = null): number | null {
  const minutes = selfStopMinutes ?? (isLinked({ managerUrl }) ? LINKED_SELF_STOP_MINUTES : null);
  return minutes === null ? null : Math.round(minutes * 60);
}

/** What a container needs in order to stop or end itself, should it never reach the manager. */
function selfHelpVariables(workload: Workload, { vastUrl, endsAt, managerUrl }: Launch): Record<string, string> {
  const seconds = selfStopSeconds(workload, managerUrl);
  return {
    ...(seconds !== null && { VAST_MANAGER_SELF_STOP_SECONDS: String(seconds) }),
    ...(endsAt && { VAST_MANAGER_END_AT: String(Math.ceil(endsAt.getTime() / SECOND)) }),
    ...((seconds !== null || endsAt) && { VAST_MANAGER_VAST_URL: vastUrl }),
  };
}

/** What Vast is asked to run for an instance. */
export function launchBody(workload: Workload, instance: Instance, launch: Launch): CreateBody {
  return createBody({
    ...workload,
    diskGb: instance.diskGb ?? workload.diskGb,
    label: launch.label,
    bid: instance.bid,
    script: workload.onstart ?? DEFAULT_ONSTART,
    env: {
      ...Object.fromEntries(orderedEnv(workload)),
      ...selfHelpVariables(workload, launch),
      VAST_MANAGER_URL: launch.managerUrl,
      VAST_MANAGER_TOKEN: launch.token,
      MIN_RATE: String(instance.minRate ?? NO_GATE),
    },
  });
}
