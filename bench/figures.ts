export function spread(samples: number[]) {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (share: number) => Math.round(sorted[Math.ceil(share * sorted.length) - 1] ?? Number.NaN);
  return { median: at(0.5), p95: at(0.95), p99: at(0.99), max: at(1) };
}

/** Works through `items`, `width` at a time, and gives the items done per second. */
export async function ratePerSecond<Item>(items: Item[], width: number, work: (item: Item) => Promise<unknown>) {
  const queue = items.values();
  const startedAt = performance.now();
  await Promise.all(
    Array.from({ length: width }, async () => {
      for (const item of queue) await work(item);
    }),
  );
  return Math.round((items.length * 1000) / (performance.now() - startedAt));
}
