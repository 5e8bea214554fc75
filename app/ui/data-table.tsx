"use client";
import clsx from "clsx";
import { type ReactNode, useState } from "react";
import { formatNumber } from "@/app/_lib/format";
import { type Sort, type SortValue, sortBy } from "@/app/_lib/sort";
import { useIsPhone } from "@/app/_lib/use-media-query";
import { Button } from "./button";
import { ariaSort, SortButton } from "./sort-button";
import { SortSelect } from "./sort-select";

export type Column<Row> = {
  key: string;
  header: string;
  /** Shown in place of the header's text, such as a select-all checkbox. */
  headerCell?: ReactNode;
  cell: (row: Row) => ReactNode;
  /** Makes the column sortable. */
  sortValue?: (row: Row) => SortValue;
  align?: "right";
  /** Its place on a phone's card: `lead`, `title` and `actions` form the top line; the default is a labelled fact. */
  card?: "lead" | "title" | "actions" | "wide" | "hidden";
  /** Applies to the table's header and cells, not to cards. */
  className?: string;
};

/** Makers of the usual columns, for one type of row. */
export const columnsOf = <Row,>() => ({
  /** Sortable, and aligned right. `show` is given the value that it sorts by. */
  figure<Value extends SortValue>(
    key: string,
    header: string,
    sortValue: (row: Row) => Value,
    show: (value: Value, row: Row) => ReactNode,
  ): Column<Row> {
    return { key, header, sortValue, align: "right", cell: (row) => show(sortValue(row), row) };
  },
  actions(cell: Column<Row>["cell"], className?: string): Column<Row> {
    return { key: "actions", header: "Actions", card: "actions", align: "right", cell, className };
  },
});

type DataTableProps<Row> = {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  rowKey: (row: Row) => string | number;
  rowClassName?: (row: Row) => string | false | undefined;
  defaultSort?: Sort;
  /** With `onSort`, lets the caller keep the order, for example in the URL. */
  sort?: Sort;
  onSort?: (sort: Sort) => void;
  pageSize?: number;
  empty?: ReactNode;
};

/** A table on a desk and cards on a phone. It has no border: put it in a Card or a flush Section. */
export function DataTable<Row>({ pageSize = 100, ...props }: DataTableProps<Row>) {
  const [ownSort, setOwnSort] = useState(props.defaultSort);
  const [limit, setLimit] = useState(pageSize);
  const Layout = useIsPhone() ? Cards : Table;
  if (props.rows.length === 0 && props.empty) return props.empty;

  const { sort = ownSort, onSort = setOwnSort } = props;
  const sortValue = props.columns.find((column) => column.key === sort?.key)?.sortValue;
  const rows = sortValue ? sortBy(props.rows, sortValue, sort?.descending) : props.rows;
  return (
    <>
      <Layout {...props} rows={rows.slice(0, limit)} sort={sort} onSort={onSort} />
      {rows.length > limit && (
        <div className="flex items-center justify-center gap-3 border-t p-2 text-muted text-xs">
          {formatNumber(limit)} of {formatNumber(rows.length)}
          <Button size="sm" onClick={() => setLimit(limit + pageSize)}>
            Show more
          </Button>
        </div>
      )}
    </>
  );
}

type LayoutProps<Row> = DataTableProps<Row> & { onSort: (sort: Sort) => void };

function Table<Row>({ label, columns, rows, rowKey, rowClassName, sort, onSort }: LayoutProps<Row>) {
  const cellClass = (column: Column<Row>) =>
    clsx("px-2 first:pl-4 last:pr-4", column.align ? "whitespace-nowrap text-right" : "text-left", column.className);
  return (
    <div className="relative overflow-x-auto">
      <table aria-label={label} className="w-full">
        <thead>
          <tr className="h-9 whitespace-nowrap text-muted text-xs">
            {columns.map((column) => (
              <th
                key={column.key}
                aria-sort={ariaSort(sort, column.key)}
                className={clsx("font-medium", cellClass(column))}
              >
                {column.headerCell ??
                  (column.sortValue ? (
                    <SortButton column={column.key} sort={sort} onSort={onSort} alignRight={!!column.align}>
                      {column.header}
                    </SortButton>
                  ) : (
                    <span className={clsx(column.card === "actions" && "sr-only")}>{column.header}</span>
                  ))}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)} className={clsx("h-10 border-t hover:bg-subtle/60", rowClassName?.(row))}>
              {columns.map((column) => (
                <td key={column.key} className={clsx("py-1", cellClass(column))}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Cards<Row>({ label, columns, rows, rowKey, rowClassName, sort, onSort }: LayoutProps<Row>) {
  const sortable = columns.filter((column) => column.sortValue);
  const facts = columns.filter((column) => !column.card || column.card === "wide");
  const cells = (place: Column<Row>["card"], row: Row) =>
    columns.filter((column) => column.card === place).map((column) => <div key={column.key}>{column.cell(row)}</div>);
  return (
    <>
      {sortable.length > 0 && rows.length > 3 && (
        <SortSelect columns={sortable} sort={sort} onSort={onSort} className="border-b p-3" />
      )}
      <ul aria-label={label} className="divide-y">
        {rows.map((row) => (
          <li key={rowKey(row)} className={clsx("wrap-anywhere flex flex-col gap-2 px-4 py-3", rowClassName?.(row))}>
            <div className="flex flex-wrap items-center gap-x-2">
              <div className="-ml-3 empty:hidden">{cells("lead", row)}</div>
              <div className="min-w-0 grow basis-28 font-medium">{cells("title", row)}</div>
              {cells("actions", row)}
            </div>
            <dl className="grid grid-cols-3 gap-x-3 gap-y-2 empty:hidden">
              {facts.map((column) => (
                <div key={column.key} className={clsx("min-w-0", column.card === "wide" && "col-span-full")}>
                  <dt className="text-muted text-xs">{column.header}</dt>
                  <dd>{column.cell(row)}</dd>
                </div>
              ))}
            </dl>
          </li>
        ))}
      </ul>
    </>
  );
}
