import { NONE } from "@/app/_lib/format";
import { currentRate } from "@/server/core/fleet/summary";
import type { InstanceView } from "@/server/core/fleet/view";
import { stateLabel } from "@/server/store/shapes/event-labels";

export const instancePath = (id: number) => `/instances/${id}`;

/** Ended, and no longer billing to this fleet. */
export const isGone = ({ state, teardown }: InstanceView) => state === "killed" && teardown !== "pending";

/** Ended here without a destroy, so its rental may live on. */
export const isLeftAtVast = ({ killCode }: InstanceView) => killCode === "released" || killCode === "account_moved";

export const isUp = ({ state }: InstanceView) => state !== "killed" && state !== "stopped" && state !== "requested";

export const gpuLabel = ({ gpuName, numGpus }: Pick<InstanceView, "gpuName" | "numGpus">) =>
  gpuName && numGpus ? `${numGpus}× ${gpuName}` : gpuName || NONE;

/** What it adds to the fleet's rate. Only a running instance has one. */
export const workingRate = (instance: InstanceView) => (instance.state === "running" ? currentRate(instance) : null);

export function costPerUnit(instance: InstanceView): number | null {
  const rate = workingRate(instance);
  return rate ? instance.dphTotal / rate : null;
}

/** Null unless the host is a plain name or address: it comes from a stranger, and is bound for a shell. */
export function sshCommand({ ssh, state }: Pick<InstanceView, "ssh" | "state">): string | null {
  if (!ssh || state === "killed" || !/^[\w.:-]+$/.test(ssh.host)) return null;
  return `ssh -p ${ssh.port} root@${ssh.host}`;
}

export const LINK_DOWN = "Its SSH link is down";

/** What is wrong with an instance that may still bill, if anything. */
export function troubleOf(instance: InstanceView): string | null {
  if (isGone(instance)) return null;
  if (instance.lastError) return `Retrying: ${instance.lastError}`;
  if (instance.state === "killed") return null;
  if (instance.warning) return instance.warning;
  // A new container's SSH server takes a moment.
  if (instance.link?.trouble?.problem && instance.runnerId !== null) return LINK_DOWN;
  if (instance.symptoms[0]) return instance.symptoms[0].message;
  if (instance.degraded) return "Producing well below its benchmark";
  return instance.rateSuspect ? "Its rate is far above that of like hardware" : null;
}

/** How it ended and why, without "Killed: Killed by". */
export function endText({ killCode, killReason }: Pick<InstanceView, "killCode" | "killReason">): string {
  const label = stateLabel("killed", killCode);
  return killReason?.startsWith(label) ? killReason : [label, killReason].filter(Boolean).join(": ");
}

export const callsOldAddress = ({ state, managerUrl, link }: InstanceView, publicUrl: string | null | undefined) =>
  state !== "killed" && !link && Boolean(managerUrl && publicUrl) && managerUrl !== publicUrl;
