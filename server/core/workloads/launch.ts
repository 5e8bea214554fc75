import type { Instance, Workload } from "../../store/schema";
import type { CreateBody } from "../../vast/client";
import { argsLaunch } from "./args-launch";
import { DEFAULT_ONSTART } from "./onstart";

export interface Launch {
  label: string;
  managerUrl: string;
  token: string;
  vastUrl: string;
}

export function selfStopSeconds({ selfStopMinutes }: Workload): number | null {
  return selfStopMinutes === null ? null : Math.round(selfStopMinutes * 60);
}

/** What a container needs in order to stop itself, should it never reach the manager. */
function selfStopVariables(workload: Workload, vastUrl: string): Record<string, string> {
  const seconds = selfStopSeconds(workload);
  return seconds === null ? {} : { VAST_MANAGER_SELF_STOP_SECONDS: String(seconds), VAST_MANAGER_VAST_URL: vastUrl };
}

/** Vast takes a port as a variable whose name is Docker's option. */
function portVariable(port: string): [string, string] {
  const number = Number.parseInt(port, 10);
  return [`-p ${number}:${number}${port.endsWith("/udp") ? "/udp" : ""}`, "1"];
}

/** What Vast is asked to run for an instance. */
export function createBody(workload: Workload, instance: Instance, launch: Launch): CreateBody {
  const { registry } = workload;
  const script = workload.onstart ?? DEFAULT_ONSTART;
  return {
    image: workload.image,
    disk: instance.diskGb ?? workload.diskGb,
    label: launch.label,
    price: instance.bid,
    ...(workload.launch === "args" ? argsLaunch(script) : { runtype: "ssh_direc ssh_proxy", onstart: script }),
    image_login: registry && `-u ${registry.username} -p ${registry.password} ${registry.server}`,
    env: {
      ...workload.env,
      ...Object.fromEntries(workload.ports.map(portVariable)),
      ...selfStopVariables(workload, launch.vastUrl),
      VAST_MANAGER_URL: launch.managerUrl,
      VAST_MANAGER_TOKEN: launch.token,
      MIN_RATE: String(instance.minRate ?? 0),
    },
  };
}
