import clsx from "clsx";
import { useRouter } from "next/navigation";
import { type MouseEvent, memo } from "react";
import { instancePath, isGone } from "@/app/_instance/instance";
import { SORTS } from "@/app/_instance/select-instances";
import type { Sort } from "@/app/_lib/sort";
import { Checkbox } from "@/app/ui/checkbox";
import { ariaSort, SortButton } from "@/app/ui/sort-button";
import { COLUMNS } from "./columns";
import { type ListProps, RowCheckbox, RowMenu, type RowProps, type Selection } from "./row-parts";
import { useVirtualRows } from "./use-virtual-rows";

const ROW_HEIGHT = 46;

type InstanceTableProps = ListProps & { sort: Sort; onSort: (sort: Sort) => void };

export function InstanceTable({ rows, selection, sort, onSort }: InstanceTableProps) {
  const { listRef, visible, above, below } = useVirtualRows<HTMLTableSectionElement>({ rows, selection }, ROW_HEIGHT);
  return (
    <table aria-label="Instances" aria-rowcount={rows.length + 1} className="w-full table-fixed [overflow-anchor:none]">
      <thead className="sticky top-0 z-10 bg-surface text-muted text-xs shadow-[0_1px_var(--color-line)]">
        <tr aria-rowindex={1}>
          <td className={selection ? "w-9 pl-2" : "w-2"}>{selection && <SelectAll selection={selection} />}</td>
          {COLUMNS.map(({ key, width, shown, numeric }) => (
            <th
              key={key}
              aria-sort={ariaSort(sort, key)}
              className={clsx("px-1.5 font-medium", numeric ? "text-right" : "text-left", width, shown)}
            >
              <SortButton column={key} sort={sort} onSort={onSort} alignRight={numeric}>
                {SORTS.find((option) => option.key === key)?.header}
              </SortButton>
            </th>
          ))}
          <th className="w-11">
            <span className="sr-only">Actions</span>
          </th>
        </tr>
      </thead>
      <tbody ref={listRef}>
        <tr aria-hidden style={{ height: above }} />
        {visible.map((row) => (
          <Row key={row.instance.id} {...row} />
        ))}
        <tr aria-hidden style={{ height: below }} />
      </tbody>
    </table>
  );
}

function SelectAll({ selection }: { selection: Selection }) {
  const ids = [...selection.allowed];
  const count = ids.filter((id) => selection.ids.has(id)).length;
  return (
    <Checkbox
      hideLabel
      label="Select all"
      checked={count > 0 && count === ids.length}
      indeterminate={count > 0 && count < ids.length}
      onChange={(checked) => selection.set(ids, checked)}
    />
  );
}

const Row = memo(function Row({ position, ...props }: RowProps) {
  const { instance, selected } = props;
  const router = useRouter();

  // A shortcut for the mouse; the link in the first cell serves the keyboard.
  function open(event: MouseEvent) {
    const onControl = (event.target as Element).closest("a, button, label, [role=menu]");
    if (!onControl && getSelection()?.isCollapsed) router.push(instancePath(instance.id));
  }

  return (
    <tr
      aria-rowindex={position + 1}
      data-instance={instance.id}
      onClick={open}
      style={{ height: ROW_HEIGHT }}
      className={clsx(
        "cursor-pointer shadow-[inset_0_1px_var(--color-line)]",
        selected ? "bg-accent/6" : "hover:bg-subtle/60",
        isGone(instance) && "text-muted",
      )}
    >
      <td className="pl-2">
        <RowCheckbox {...props} />
      </td>
      {COLUMNS.map(({ key, shown, numeric, cell }) => (
        <td key={key} className={clsx("truncate px-1.5", numeric && "text-right", shown)}>
          {cell(instance)}
        </td>
      ))}
      <td className="pr-2 text-right">
        <RowMenu instance={instance} />
      </td>
    </tr>
  );
});
