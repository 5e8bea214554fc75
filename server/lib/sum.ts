/** The total of the amounts that are known. */
export function sum<Item>(items: readonly Item[], amountOf: (item: Item) => number | null): number {
  return items.flatMap((item) => amountOf(item) ?? []).reduce((total, amount) => total + amount, 0);
}
