import { noise, round } from "../model/random";

const GIB = 2 ** 30;
const FINISHED_JOB_SECONDS = 30;
const SNAP_EVERY = 5;
const PARTITIONS = { "porep-c2": 10, "snap-update": 16 };
const SYNTHESIZED_AHEAD = 2;
const BYTES_PER_PARTITION = 13.6 * GIB;

export interface Prover {
  id: number;
  gpus: number;
  memoryBytes: number;
  /** Proofs per hour. */
  rate: number;
  /** Proofs so far, the one under way included as a fraction. */
  completed: number;
  uptimeSeconds: number;
}

export function proofKind(job: number): keyof typeof PARTITIONS {
  return job % SNAP_EVERY === SNAP_EVERY - 1 ? "snap-update" : "porep-c2";
}

export function jobId(proverId: number, job: number): string {
  return `job-${Math.floor(noise(proverId, job) * 2 ** 32)
    .toString(16)
    .padStart(8, "0")}`;
}

/** Partitions pass through the pipeline in one sequence; this is a job's first place in it. */
function firstPartition(job: number): number {
  const snaps = Math.floor(job / SNAP_EVERY);
  return (job - snaps) * PARTITIONS["porep-c2"] + snaps * PARTITIONS["snap-update"];
}

/** How many partitions have left the GPU after `completed` proofs, the current one as a fraction. */
export function partitionsProved(completed: number): number {
  const job = Math.floor(completed);
  return firstPartition(job) + (completed - job) * PARTITIONS[proofKind(job)];
}

function synthesisSlots({ gpus, memoryBytes }: Prover): number {
  const fit = Math.floor((memoryBytes * 0.6) / BYTES_PER_PARTITION) - gpus - SYNTHESIZED_AHEAD;
  return Math.max(1, Math.min(4 + 2 * gpus, fit));
}

/** The jobs in the daemon's pipeline, and those that have just left it. */
export function pipelines(prover: Prover) {
  const { id, gpus, completed, uptimeSeconds } = prover;
  const proofSeconds = 3600 / Math.max(prover.rate, 1);
  const proved = Math.floor(partitionsProved(completed));
  const slots = synthesisSlots(prover);
  const depth = gpus + SYNTHESIZED_AHEAD + slots;
  const stateAt = (ahead: number) => {
    if (ahead < 0) return "done";
    if (ahead < gpus) return "gpu";
    if (ahead < gpus + SYNTHESIZED_AHEAD) return "synth_done";
    return ahead < depth ? "synthesizing" : "pending";
  };

  const jobs = [];
  const oldest = Math.max(0, Math.floor(completed - FINISHED_JOB_SECONDS / proofSeconds));
  for (let job = oldest; firstPartition(job) < proved + depth; job++) {
    const count = PARTITIONS[proofKind(job)];
    const stepMs = (proofSeconds * 1000) / count;
    const partitions = Array.from({ length: count }, (_, index) => {
      const place = firstPartition(job) + index;
      const state = stateAt(place - proved);
      const jitter = 0.9 + 0.2 * noise(id + 1, place);
      const synthesized = state !== "pending" && state !== "synthesizing";
      return {
        index,
        state,
        synth_ms: synthesized ? Math.round(stepMs * slots * jitter) : null,
        gpu_ms: state === "done" ? Math.round(stepMs * gpus * (2 - jitter)) : null,
      };
    });
    const age = (completed - job + depth / PARTITIONS["porep-c2"]) * proofSeconds;
    jobs.push({ job, partitions, age: Math.max(0, Math.min(uptimeSeconds, age)), stepMs });
  }
  return jobs;
}

/** The CuZK daemon's `GET /status`. It follows from `completed`, so it always agrees with the heartbeats. */
export function cuzkStatus(prover: Prover) {
  const { id, gpus, memoryBytes, completed } = prover;
  const jobs = pipelines(prover);
  const all = jobs.flatMap(({ job, partitions, stepMs }) => partitions.map((part) => ({ job, stepMs, ...part })));
  const count = (state: string) => all.filter((partition) => partition.state === state).length;
  const [synthesizing, waiting] = [count("synthesizing"), count("synth_done")];
  const position = partitionsProved(completed);
  const gpuWorkers = all
    .filter(({ state }) => state === "gpu")
    .map(({ job, index, stepMs }) => {
      const place = firstPartition(job) + index;
      return {
        worker_id: place % gpus,
        gpu_ordinal: place % gpus,
        state: "proving",
        current_job: jobId(id, job),
        current_partition: index,
        busy_secs: round(((position - place + gpus - 1) * stepMs) / 1000, 1),
      };
    })
    .sort((a, b) => a.worker_id - b.worker_id);

  const entry = (circuit_id: string, gib: number, kind: string) => {
    const inUse = jobs.some(({ job }) => proofKind(job) === kind && job + 1 > completed);
    const idleSeconds = Math.round(((completed % SNAP_EVERY) * 3600) / Math.max(prover.rate, 1));
    return { circuit_id, bytes: Math.round(gib * GIB), last_used_secs_ago: inUse ? 0 : idleSeconds, evictable: !inUse };
  };
  const srs = [entry("porep-32g", 44, "porep-c2"), entry("snap-32g", 33, "snap-update")];
  const pce = [entry("porep-32g", 25.7, "porep-c2")];
  const cached = [...srs, ...pce].reduce((sum, { bytes }) => sum + bytes, 0);
  const inFlight = (synthesizing * (0.45 + 0.15 * (position % 1)) + waiting + gpus) * BYTES_PER_PARTITION;
  const used = Math.round(Math.min(memoryBytes, cached + inFlight));
  const done = Math.floor(completed);
  const snaps = Math.floor(done / SNAP_EVERY);
  return {
    uptime_secs: round(prover.uptimeSeconds, 1),
    memory: { total_bytes: memoryBytes, used_bytes: used, available_bytes: memoryBytes - used },
    synthesis: { max_concurrent: synthesisSlots(prover), active: synthesizing },
    pipelines: jobs
      .map(({ job, partitions, age }) => ({
        job_id: jobId(id, job),
        proof_kind: proofKind(job),
        started_secs_ago: round(age, 1),
        total_partitions: partitions.length,
        partitions_done: partitions.filter(({ state }) => state === "done").length,
        partitions,
      }))
      // The daemon lists jobs in no stable order.
      .sort((a, b) => (Math.floor(position) % 2 ? 1 : -1) * a.job_id.localeCompare(b.job_id)),
    gpu_workers: gpuWorkers,
    allocations: { srs, pce },
    counters: {
      total_completed: done,
      total_failed: 0,
      queue_depth: Math.floor(noise(id + 2, done) * 3),
      completed_by_kind: { "porep-c2": done - snaps, "snap-update": snaps },
      failed_by_kind: {},
    },
    buffers: {
      synth_in_flight: synthesizing,
      provers_in_flight: waiting + gpus,
      aux_in_flight: gpus,
      shells_in_flight: waiting,
      pending_handles: gpus,
    },
  };
}
