import { z } from "zod";
import { storable } from "../../lib/text";

export const PARTITION_STATES = ["pending", "synthesizing", "synth_done", "gpu", "done", "failed"] as const;
export type PartitionState = (typeof PARTITION_STATES)[number];

const amount = z.number().min(0).max(Number.MAX_SAFE_INTEGER);
const count = amount.catch(0);
const optional = amount.nullable().catch(null);

/** Keeps the first `most` entries that make sense. */
function listOf<Entry>(entry: z.ZodType<Entry>, most: number) {
  return z
    .array(z.unknown())
    .transform((items) => items.slice(0, most).flatMap((item) => entry.safeParse(item).data ?? []))
    .catch([]);
}

const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).nullable().catch(null);

/** The daemon's `GET /status`. It comes from a stranger's machine: odd parts are left out, and sizes are bounded. */
export function statusSchema(redact: (text: string) => string) {
  const clean = (text: string) => storable(redact(text), 80);
  const name = z.union([z.string(), z.number()]).transform((value) => clean(String(value)));
  const byKind = z
    .record(z.string(), count)
    .transform((counts) => Object.entries(counts).slice(0, 16))
    .transform((entries) => Object.fromEntries(entries.map(([kind, total]) => [clean(kind), total])))
    .catch({});
  const partition = z.object({
    index: amount,
    state: z.enum(PARTITION_STATES).catch("pending"),
    synth_ms: optional,
    gpu_ms: optional,
  });
  const pipeline = z.object({
    job_id: name,
    proof_kind: name.catch(""),
    started_secs_ago: count,
    total_partitions: count,
    partitions_done: count,
    partitions: listOf(partition, 64),
  });
  const gpuWorker = z.object({
    worker_id: amount,
    gpu_ordinal: count,
    state: name.catch("unknown"),
    current_job: name.nullable().catch(null),
    current_partition: optional,
    busy_secs: optional,
  });
  const allocations = listOf(
    z.object({ circuit_id: name, bytes: count, last_used_secs_ago: count, evictable: z.boolean().catch(false) }),
    32,
  );
  return z
    .object({
      uptime_secs: optional,
      memory: section({ total_bytes: count, used_bytes: count, available_bytes: count }),
      synthesis: section({ max_concurrent: count, active: optional }),
      pipelines: listOf(pipeline, 32),
      gpu_workers: listOf(gpuWorker, 64),
      allocations: section({ srs: allocations, pce: allocations }),
      counters: section({
        total_completed: count,
        total_failed: count,
        queue_depth: optional,
        completed_by_kind: byKind,
        failed_by_kind: byKind,
      }),
      buffers: section({
        synth_in_flight: count,
        provers_in_flight: count,
        aux_in_flight: count,
        shells_in_flight: count,
        pending_handles: count,
      }),
    })
    .refine((status) => status.memory || status.synthesis || status.counters || status.pipelines.length > 0);
}
export type CuzkStatus = z.output<ReturnType<typeof statusSchema>>;
