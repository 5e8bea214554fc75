import clsx from "clsx";
import { ArrowDownWideNarrow, ArrowUpNarrowWide } from "lucide-react";
import type { Sort } from "@/app/_lib/sort";
import { IconButton } from "./icon-button";
import { Select } from "./select";

type SortSelectProps = {
  columns: readonly { key: string; header: string }[];
  sort: Sort | undefined;
  onSort: (sort: Sort) => void;
  className?: string;
};

/** Sorting for cards, which have no column headers to click. */
export function SortSelect({ columns, sort, onSort, className }: SortSelectProps) {
  return (
    <div className={clsx("flex gap-2", className)}>
      <Select
        aria-label="Sort by"
        className="grow"
        value={sort?.key ?? ""}
        onChange={(event) => onSort({ key: event.target.value, descending: false })}
      >
        {!sort && <option value="">Sort by…</option>}
        {columns.map(({ key, header }) => (
          <option key={key} value={key}>
            Sort: {header}
          </option>
        ))}
      </Select>
      {sort && (
        <IconButton
          variant="secondary"
          label="Reverse the order"
          icon={sort.descending ? ArrowDownWideNarrow : ArrowUpNarrowWide}
          onClick={() => onSort({ ...sort, descending: !sort.descending })}
        />
      )}
    </div>
  );
}
