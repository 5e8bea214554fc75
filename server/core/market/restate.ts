import { groupBy } from "../../lib/group-by";
import { median } from "../../lib/median";

/** However many rates other revisions have left, together they count as this many of the present one's. */
const WEIGHT_OF_THE_PAST = 0.5;

interface Measured {
  machineId: number;
  rate: number;
  /** Unknown counts as the present one. */
  revision?: number | null;
}

/** The median of each machine's median. */
const typical = (runs: readonly Measured[]) =>
  median(
    [...groupBy(runs, (run) => run.machineId).values()].flatMap((own) => median(own.map(({ rate }) => rate)) ?? []),
  );

/**
 * Brings rates that other revisions made towards the level of this one, by how the two compare on like hardware. They
 * still tell machines apart, and hardware that this revision has not met moves as the rest did.
 */
export function restate<Run extends Measured>(byKind: ReadonlyMap<string, Run[]>, revision: number | undefined) {
  const isPast = (run: Run) => revision !== undefined && (run.revision ?? revision) !== revision;
  const kinds = [...byKind].map(([kind, runs]) => {
    const present = runs.filter((run) => !isPast(run));
    const measured = new Set(present.map((run) => run.machineId));
    const [now, then] = [typical(present), typical(runs.filter(isPast))];
    const shift = now && then ? (now / then) ** (measured.size / (measured.size + WEIGHT_OF_THE_PAST)) : null;
    return { kind, shift, runs: runs.filter((run) => !isPast(run) || !measured.has(run.machineId)) };
  });
  const usualShift = median(kinds.flatMap(({ shift }) => shift ?? [])) ?? 1;
  return kinds.map(({ kind, shift, runs }) => {
    const restated = runs.map((run) => (isPast(run) ? { ...run, rate: run.rate * (shift ?? usualShift) } : run));
    return [kind, restated as [Run, ...Run[]]] as const;
  });
}
