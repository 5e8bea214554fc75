export type SortValue = string | number | boolean | null | undefined;
export type Sort = { key: string; descending: boolean };

const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

/** Stable. Unknown values go last in both directions. */
export function sortBy<Row>(rows: readonly Row[], read: (row: Row) => SortValue, descending = false): Row[] {
  return rows
    .map((row) => ({ row, value: read(row) }))
    .sort(({ value: a }, { value: b }) => {
      if (a == null || b == null) return Number(a == null) - Number(b == null);
      const order = typeof a === "string" ? collator.compare(a, String(b)) : Number(a) - Number(b);
      return descending ? -order : order;
    })
    .map(({ row }) => row);
}

export const nextSort = (current: Sort | undefined, key: string): Sort => ({
  key,
  descending: current?.key === key && !current.descending,
});
