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
  const options = columns.map(({ key, header }) => [key, `Sort: ${header}`] as const);
  return (
    <div className={clsx("flex gap-2", className)}>
      <Select
        aria-label="Sort by"
        className="grow"
        value={sort?.key ?? ""}
        options={[...(sort ? [] : [["", "Sort by…"] as const]), ...options]}
        onChange={(key) => onSort({ key, descending: false })}
      />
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
