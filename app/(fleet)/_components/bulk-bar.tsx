import { askToConfirm, ORDER_NAMES, ORDERS, type OrderRequest } from "@/app/_instance/orders";
import { formatNumber } from "@/app/_lib/format";
import { Button } from "@/app/ui/button";
import { SelectionBar } from "@/app/ui/selection-bar";
import type { InstanceView } from "@/server/core/fleet/view";

const IN_BULK = ORDER_NAMES.filter((order) => order !== "release");

type BulkBarProps = Pick<OrderRequest, "stillMeant"> & { selected: InstanceView[]; onClear: () => void };

export function BulkBar({ selected, stillMeant, onClear }: BulkBarProps) {
  if (selected.length === 0) return null;
  const ids = selected.map(({ id }) => id);
  return (
    <SelectionBar label="Selected instances" summary={`${formatNumber(ids.length)} selected`} onClear={onClear}>
      {IN_BULK.filter((order) => selected.some(ORDERS[order].appliesTo)).map((order) => (
        <Button
          key={order}
          icon={ORDERS[order].icon}
          variant={order === "kill" ? "danger-outline" : "secondary"}
          onClick={() => askToConfirm({ order, ids, stillMeant, onDone: onClear })}
          className="max-md:px-2.5 max-md:*:hidden"
        >
          {ORDERS[order].label}
        </Button>
      ))}
    </SelectionBar>
  );
}
