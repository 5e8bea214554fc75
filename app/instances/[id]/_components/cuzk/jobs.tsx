import clsx from "clsx";
import { Check, Cpu, Ellipsis, Hourglass, type LucideIcon, X, Zap } from "lucide-react";
import { formatDuration, formatNumber } from "@/app/_lib/format";
import { TONE_TEXT, type Tone } from "@/app/ui/tone";
import type { CuzkStatus, PartitionState } from "@/server/store/shapes/cuzk-status";

type Job = CuzkStatus["pipelines"][number];

const LOOKS: Record<PartitionState, { label: string; icon: LucideIcon; tone: Tone }> = {
  pending: { label: "Pending", icon: Ellipsis, tone: "neutral" },
  synthesizing: { label: "Synthesizing", icon: Cpu, tone: "info" },
  synth_done: { label: "Waiting for a GPU", icon: Hourglass, tone: "warn" },
  gpu: { label: "On a GPU", icon: Zap, tone: "violet" },
  done: { label: "Done", icon: Check, tone: "ok" },
  failed: { label: "Failed", icon: X, tone: "danger" },
};

function describe({ index, state, synth_ms, gpu_ms }: Job["partitions"][number]) {
  const took = (step: string, ms: number | null) => (ms === null ? "" : `, ${step} ${formatNumber(ms / 1000, 1)} s`);
  return `Partition ${index}: ${LOOKS[state].label}${took("synthesis", synth_ms)}${took("GPU", gpu_ms)}`;
}

export function Jobs({ jobs }: { jobs: Job[] }) {
  // The daemon lists them in no stable order.
  const oldestFirst = jobs.toSorted(
    (a, b) => b.started_secs_ago - a.started_secs_ago || a.job_id.localeCompare(b.job_id),
  );
  return (
    <div className="border-t p-4">
      <div className="mb-3 flex flex-wrap items-center gap-x-3 gap-y-1">
        <h3 className="mr-auto font-medium max-md:w-full">Jobs</h3>
        {Object.values(LOOKS).map(({ label, icon: Icon, tone }) => (
          <span key={label} className="flex items-center gap-1 text-muted text-xs">
            <Icon className={clsx("size-3", TONE_TEXT[tone])} />
            {label}
          </span>
        ))}
      </div>
      {jobs.length === 0 && <p className="text-muted">No job is under way.</p>}
      <ul aria-label="Jobs" className="flex flex-col gap-3">
        {oldestFirst.map((job) => (
          <li key={job.job_id} className="flex flex-wrap items-center gap-x-4 gap-y-1">
            <div className="w-full min-w-0 text-xs md:w-52">
              <div className="truncate font-mono">{job.job_id}</div>
              <div className="truncate text-muted">
                {job.proof_kind} · {job.partitions_done} of {job.total_partitions} ·{" "}
                {formatDuration(job.started_secs_ago)}
              </div>
            </div>
            <div className="flex flex-1 flex-wrap gap-1">
              {job.partitions.map((partition) => {
                const { icon: Icon, tone } = LOOKS[partition.state];
                const label = describe(partition);
                return (
                  <span
                    key={partition.index}
                    role="img"
                    aria-label={label}
                    title={label}
                    className={clsx("grid size-6.5 place-items-center rounded bg-current/15", TONE_TEXT[tone])}
                  >
                    <Icon className="size-3.5" />
                  </span>
                );
              })}
            </div>
          </li>
        ))}
      </ul>
    </div>
  );
}
