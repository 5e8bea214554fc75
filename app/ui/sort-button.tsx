import clsx from "clsx";
import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { nextSort, type Sort } from "@/app/_lib/sort";

export const ariaSort = (sort: Sort | undefined, key: string) =>
  sort?.key !== key ? undefined : sort.descending ? "descending" : "ascending";

type SortButtonProps = {
  column: string;
  sort: Sort | undefined;
  onSort: (sort: Sort) => void;
  alignRight?: boolean;
  children: ReactNode;
};

/** The content of a sortable column's header. */
export function SortButton({ column, sort, onSort, alignRight, children }: SortButtonProps) {
  const active = sort?.key === column;
  const Arrow = sort?.descending ? ArrowDown : ArrowUp;
  return (
    <button
      type="button"
      onClick={() => onSort(nextSort(sort, column))}
      className={clsx(
        "inline-flex h-8 items-center gap-0.5 whitespace-nowrap hover:text-fg",
        alignRight && "flex-row-reverse",
        active && "text-fg",
      )}
    >
      {children}
      {active && <Arrow className="size-3" />}
    </button>
  );
}
