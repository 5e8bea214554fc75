import clsx from "clsx";
import { memo } from "react";
import { costPerUnit, gpuLabel, isGone, isUp, workingRate } from "@/app/_instance/instance";
import { InstanceBadge } from "@/app/_instance/state-badge";
import { StateTimer } from "@/app/_instance/state-timer";
import { formatCostPerUnit, formatDph, formatNumber, formatRate } from "@/app/_lib/format";
import { type ListProps, RowCheckbox, RowLink, RowMenu, type RowProps } from "./row-parts";
import { StateNote } from "./state-note";
import { useVirtualRows } from "./use-virtual-rows";

const CARD_HEIGHT = 88;

export function InstanceCards(props: ListProps) {
  const { listRef, visible, above, below } = useVirtualRows<HTMLUListElement>(props, CARD_HEIGHT);
  return (
    <ul
      ref={listRef}
      aria-label="Instances"
      style={{ paddingTop: above, paddingBottom: below }}
      className="[overflow-anchor:none]"
    >
      {visible.map((row) => (
        <InstanceCard key={row.instance.id} {...row} />
      ))}
    </ul>
  );
}

const InstanceCard = memo(function InstanceCard({ position, ...props }: RowProps) {
  const { instance, selected } = props;
  const rate = workingRate(instance);
  const output = [
    rate !== null && formatRate(rate),
    !!rate && `${formatCostPerUnit(costPerUnit(instance))} each`,
    isUp(instance) && instance.gpuUtil !== null && `GPU ${formatNumber(instance.gpuUtil)}%`,
    instance.location,
  ];
  return (
    <li
      aria-posinset={position}
      aria-setsize={-1}
      data-instance={instance.id}
      style={{ height: CARD_HEIGHT }}
      className={clsx(
        "relative flex items-center pl-3 not-first:border-t",
        selected && "bg-accent/6",
        isGone(instance) && "text-muted",
      )}
    >
      <div className="flex min-w-0 grow flex-col gap-1">
        <div className="flex items-center gap-2 overflow-x-clip">
          <RowLink instance={instance} className="after:absolute after:inset-0" />
          <InstanceBadge instance={instance} />
          <StateTimer instance={instance} />
        </div>
        <div className="flex gap-2">
          <span className="grow truncate">
            {gpuLabel(instance)}
            {instance.workload && <span className="text-muted normal-nums"> · {instance.workload}</span>}
          </span>
          {!isGone(instance) && formatDph(instance.billedDph)}
        </div>
        <div className="*:not-first:hidden">
          <StateNote instance={instance} />
          <p className="truncate text-muted text-xs">{output.filter(Boolean).join(" · ")}</p>
        </div>
      </div>
      <div className="flex w-11 shrink-0 flex-col items-center">
        <RowMenu instance={instance} />
        <RowCheckbox {...props} />
      </div>
    </li>
  );
});
