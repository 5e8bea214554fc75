import { ORDER_NAMES, ORDERS, type OrderRequest, orderItem } from "@/app/_instance/orders";
import { formatNumber } from "@/app/_lib/format";
import { ActionButtons } from "@/app/ui/action-buttons";
import { SelectionBar } from "@/app/ui/selection-bar";
import type { InstanceView } from "@/server/core/fleet/view";

const IN_BULK = ORDER_NAMES.filter((order) => order !== "release");

type BulkBarProps = Pick<OrderRequest, "stillMeant"> & { selected: InstanceView[]; onClear: () => void };

export function BulkBar({ selected, stillMeant, onClear }: BulkBarProps) {
  if (selected.length === 0) return null;
  const ids = selected.map(({ id }) => id);
  const orders = IN_BULK.filter((order) => selected.some(ORDERS[order].appliesTo));
  return (
    <SelectionBar label="Selected instances" summary={`${formatNumber(ids.length)} selected`} onClear={onClear}>
      <ActionButtons
        items={orders.map((order) => orderItem({ order, ids, stillMeant, onDone: onClear }))}
        className="max-md:px-2.5 max-md:*:hidden"
      />
    </SelectionBar>
  );
}
