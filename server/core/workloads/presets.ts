import type { WorkloadInput } from "./schema";

export interface Preset {
  title: string;
  description: string;
  /** Where it names no image, the operator supplies one. */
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
  vllm: {
    title: "vLLM server",
    description:
      "An OpenAI-compatible API for a small open model, on port 8000. That port is public, so set VLLM_API_KEY. Written from vLLM's documentation; it has not met a GPU.",
    workload: {
      name: "vllm",
      image: "vllm/vllm-openai:v0.19.1",
      // The image is built for CUDA 12.9, and the model's weights are bfloat16. SSH takes one of the open ports.
      filter:
        "num_gpus=1 gpu_ram>=12 compute_cap>=800 cuda_vers>=12.9 cpu_arch=amd64 direct_port_count>=2 inet_down>=200 dph<=0.6",
      diskGb: 50,
      dataGb: 2,
      unit: "requests",
      env: { MODEL: "Qwen/Qwen3-0.6B", VLLM_API_KEY: "", PYTHONUNBUFFERED: "1" },
      plainEnv: ["MODEL", "PYTHONUNBUFFERED"],
      ports: ["8000/tcp"],
      commands: {
        setup: `python3 -c 'import os, huggingface_hub; huggingface_hub.snapshot_download(os.environ["MODEL"])'`,
        // Without a shutdown timeout, SIGTERM aborts the requests that are under way.
        run: `[ -n "$VLLM_API_KEY" ] || { unset VLLM_API_KEY; echo "VLLM_API_KEY is empty: anyone can use this server"; }
exec vllm serve "$MODEL" --host 0.0.0.0 --port 8000 --max-model-len 8192 --shutdown-timeout 240`,
      },
      health: { port: 8000, path: "/health", intervalSeconds: 10, failures: 3 },
      deadlines: { registered: 1_800, draining: 300 },
    },
  },
  batch: {
    title: "Batch job",
    description:
      "PyTorch and rclone, for tasks that you submit. A worker that is idle for 15 minutes is ended. Written from those projects' documentation; it has not met a GPU.",
    workload: {
      name: "batch",
      image: "pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime",
      filter: "num_gpus=1 gpu_ram>=12 compute_cap>=750 cuda_vers>=12.8 cpu_arch=amd64 inet_down>=200 dph<=0.5",
      diskGb: 40,
      unit: "tasks",
      env: { PYTHONUNBUFFERED: "1" },
      plainEnv: ["PYTHONUNBUFFERED"],
      commands: {
        // Ubuntu's own package of rclone is years old.
        setup: `set -e
if ! command -v rclone; then
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates unzip
  curl -fsSL --retry 5 -o /tmp/install-rclone.sh https://rclone.org/install.sh
  bash /tmp/install-rclone.sh
fi
rclone version`,
      },
      limits: { idleMinutes: 15 },
      deadlines: { registered: 900 },
    },
  },
} satisfies Record<string, Preset>;
