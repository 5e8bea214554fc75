import type { ComponentProps } from "react";
import { formatBytes, formatDuration, formatNumber } from "@/app/_lib/format";
import { Facts } from "@/app/ui/facts";
import type { CuzkStatus } from "@/server/store/shapes/cuzk-status";

type Items = ComponentProps<typeof Facts>["items"];

const gpuWorkers = ({ gpu_workers }: CuzkStatus): Items =>
  gpu_workers.map(({ worker_id, gpu_ordinal, state, current_job, current_partition, busy_secs }) => [
    `Worker ${worker_id}, GPU ${gpu_ordinal}`,
    [
      current_job ?? state,
      current_partition !== null && `#${current_partition}`,
      busy_secs !== null && formatDuration(busy_secs),
    ]
      .filter(Boolean)
      .join(" · "),
  ]);

const allocations = (status: CuzkStatus): Items =>
  (["srs", "pce"] as const).flatMap((kind) =>
    (status.allocations?.[kind] ?? []).map(({ circuit_id, bytes, last_used_secs_ago, evictable }): Items[number] => [
      `${kind.toUpperCase()} ${circuit_id}`,
      `${formatBytes(bytes)} · ${evictable ? `idle ${formatDuration(last_used_secs_ago)}, evictable` : "held"}`,
    ]),
  );

function proofsByKind({ counters }: CuzkStatus): Items {
  const { completed_by_kind: done = {}, failed_by_kind: failed = {} } = counters ?? {};
  return Object.keys({ ...done, ...failed })
    .sort()
    .map((kind) => [kind, `${formatNumber(done[kind] ?? 0)} done, ${formatNumber(failed[kind] ?? 0)} failed`]);
}

const buffers = ({ buffers }: CuzkStatus): Items =>
  buffers
    ? [
        ["Syntheses", buffers.synth_in_flight],
        ["Provers", buffers.provers_in_flight],
        ["Auxiliary", buffers.aux_in_flight],
        ["Shells", buffers.shells_in_flight],
        ["Pending handles", buffers.pending_handles],
      ]
    : [];

const GROUPS = {
  "GPU workers": gpuWorkers,
  Allocations: allocations,
  "Proofs by kind": proofsByKind,
  "Buffers in flight": buffers,
};

export function DaemonDetails({ status }: { status: CuzkStatus }) {
  return (
    <div className="grid gap-x-8 gap-y-5 border-t p-4 md:grid-cols-2">
      {Object.entries(GROUPS).map(([title, itemsOf]) => {
        const items = itemsOf(status);
        return (
          <div key={title} className="min-w-0">
            <h3 className="mb-2 font-medium">{title}</h3>
            {items.length > 0 ? (
              <Facts items={items} className="text-xs" />
            ) : (
              <p className="text-muted text-xs">None</p>
            )}
          </div>
        );
      })}
    </div>
  );
}
