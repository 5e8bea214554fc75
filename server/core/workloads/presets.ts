import type { WorkloadInput } from "./schema";

export interface Preset {
  title: string;
  description: string;
  /** The operator supplies the image. */
  workload: WorkloadInput;
}

export const PRESETS = {
  cuzk: {
    title: "CuZK prover",
    description:
      "Filecoin SNARK proving with Curio and the CuZK daemon. Bring the image and any tunnel variables, and set LEGACY_LISTEN.",
    workload: {
      name: "cuzk",
      filter: "disk_space>=250 dph<=0.9 gpu_ram>12.5 cpu_ram>=240 cpu_cores>25 inet_down>100 cuda_vers>=13.0",
      diskGb: 250,
      dataGb: 100,
      unit: "proofs",
      maxCostPerUnit: 0.008,
      statusUrl: "http://127.0.0.1:9821/status",
      // Vast's SSH mode replaces the image's entrypoint, so it has to be started here.
      onstart: "nohup /usr/local/bin/entrypoint.sh >>/var/log/entrypoint.log 2>&1 &",
    },
  },
} satisfies Record<string, Preset>;
