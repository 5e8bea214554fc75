import type { Instance } from "../../store/schema";
import type { Exits } from "../../store/shapes/vitals";

export const FAULT_COLUMNS = ["state", "failure", "vitals", "interruption"] as const;
export type Ailing = Pick<Instance, (typeof FAULT_COLUMNS)[number]>;

export const FAULT_CODES = ["worker_failed", "crash_loop", "unhealthy"] as const;

export interface Fault {
  code: (typeof FAULT_CODES)[number];
  since: Date;
  reason: string;
  cause?: string;
}

const SIGNAL_9 = 128 + 9;
const FULL_DISK = 0.95;
/** Most NVIDIA cards slow themselves down from about here. */
const HOT_GPU_CELSIUS = 87;

function loopInWords({ status, endings, crashes, lines }: Exits): string {
  const what = crashes >= endings ? `crashed ${crashes}` : `ended ${endings}`;
  return `Its run ${what} times in a row, last with status ${status}${lines ? `: ${lines}` : ""}`;
}

/** What a worker itself says is wrong with it. */
export function faultOf({ state, failure, vitals }: Ailing): Fault | null {
  if (state === "stopped" || state === "killed") return null;
  if (failure) return { ...failure, code: "worker_failed", since: new Date(failure.since) };
  if (state !== "running" || !vitals) return null;
  const { loopingSince, exits, unhealthy } = vitals;
  if (loopingSince && exits) return { code: "crash_loop", since: new Date(loopingSince), reason: loopInWords(exits) };
  if (!unhealthy) return null;
  const reason = `Its health check fails${unhealthy.detail ? `: ${unhealthy.detail}` : ""}`;
  return { code: "unhealthy", since: new Date(unhealthy.since), reason };
}

export function isReady(row: Ailing): boolean {
  return (
    row.state === "running" &&
    !row.interruption &&
    faultOf(row) === null &&
    (row.vitals?.health ?? "passing") === "passing"
  );
}

export const SYMPTOM_COLUMNS = ["vitals", "diskGb", "lastDiskUsedGb", "lastGpuTemp"] as const;
type Examined = Pick<Instance, (typeof SYMPTOM_COLUMNS)[number]>;

export interface Symptom {
  code: "disk_full" | "gpu_hot" | "signal_9";
  message: string;
}

/** What may explain a worker's trouble, by Vast's figures or its own. None is a verdict. */
export function symptomsOf({ vitals, diskGb, lastDiskUsedGb, lastGpuTemp }: Examined): Symptom[] {
  const highest = (...readings: (number | null | undefined)[]) => Math.max(...readings.map((each) => each ?? 0));
  const diskUsed = highest(vitals?.diskUsed, diskGb && lastDiskUsedGb && lastDiskUsedGb / diskGb);
  const celsius = highest(vitals?.gpuTemp, lastGpuTemp);
  const symptoms: Symptom[] = [];
  if (diskUsed > FULL_DISK) {
    symptoms.push({ code: "disk_full", message: `Its disk is ${Math.round(100 * Math.min(1, diskUsed))}% full` });
  }
  if (celsius >= HOT_GPU_CELSIUS) symptoms.push({ code: "gpu_hot", message: `Its GPU is hot: ${celsius} °C` });
  if (vitals?.exits?.status === SIGNAL_9) {
    symptoms.push({ code: "signal_9", message: "Its run last ended by signal 9, which usually means out of memory" });
  }
  return symptoms;
}
