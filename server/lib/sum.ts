/** The total of the amounts that are known. */
export function sum<Item>(items: readonly Item[], amountOf: (item: Item) => number | null): number {
  return items.reduce((total, item) => total + (amountOf(item) ?? 0), 0);
}
