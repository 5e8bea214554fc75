import { plural } from "../../../lib/text";
import type { Skipped } from "./exports";

const KINDS = { badHosts: "Bad hosts", benchmarks: "Benchmarks", workers: "Live workers" };
type Counts = Record<keyof typeof KINDS, number>;

/** What an import did, or with `dryRun` would do. */
export interface Tally {
  dryRun: boolean;
  imported: Counts;
  unchanged: Counts;
  skipped: Skipped[];
  notes: string[];
}

export function newTally(dryRun: boolean, skipped: Skipped[]): Tally {
  const none = () => ({ badHosts: 0, benchmarks: 0, workers: 0 });
  return { dryRun, imported: none(), unchanged: none(), skipped, notes: [] };
}

export function describeTally({ dryRun, imported, unchanged, skipped, notes }: Tally): string {
  const counts = (Object.keys(KINDS) as (keyof Counts)[]).map(
    (kind) => `${KINDS[kind]}: ${imported[kind]} ${dryRun ? "to import" : "imported"}, ${unchanged[kind]} already here`,
  );
  return [
    ...(dryRun ? ["Dry run: nothing was changed."] : []),
    ...counts,
    ...notes,
    ...(skipped.length > 0 ? [`Skipped ${plural(skipped.length, "record")}:`] : []),
    ...skipped.map(({ file, entry, reason }) => `  ${file} #${entry}: ${reason}`),
  ].join("\n");
}
