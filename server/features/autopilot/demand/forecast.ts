import { msBetween, SECOND } from "../../../lib/clock";
import { groupBy } from "../../../lib/group-by";
import { sum } from "../../../lib/sum";
import type { Instance } from "../../../store/schema";
import type { Backlog } from "./backlog";

// How a queue will be worked through. Pure. Times are seconds from now.

/** Fetching a task takes about this long, however little it does. */
const SHORTEST_TASK_SECONDS = 0.1;

export const CREW_COLUMNS = ["id", "state", "createdAt"] as const;
export type CrewMember = Pick<Instance, (typeof CREW_COLUMNS)[number]>;

/** Short tasks end first, so those that have outlasted the mean count too. With none ended, the longest is taken as half done. */
export function taskSecondsOf(
  { runs, runSeconds }: { runs: number; runSeconds: number },
  running: { elapsed: number }[],
): number | null {
  if (runs + running.length === 0) return null;
  if (runs === 0) return running.reduce((most, { elapsed }) => Math.max(most, 2 * elapsed), SHORTEST_TASK_SECONDS);
  const overdue = running.filter(({ elapsed }) => elapsed > runSeconds / runs);
  return Math.max(SHORTEST_TASK_SECONDS, (runSeconds + sum(overdue, (task) => task.elapsed)) / (runs + overdue.length));
}

/** A task that has overrun is expected to overrun by as much again. */
export const secondsLeft = (elapsed: number, taskSeconds: number) => Math.abs(taskSeconds - elapsed);

/** When each slot of each worker is next free. */
export function slotsOf(
  crew: readonly CrewMember[],
  backlog: Pick<Backlog, "running" | "slots" | "bootSeconds">,
  taskSeconds: number,
  now: Date,
): number[] {
  const held = groupBy(backlog.running, (task) => task.instanceId);
  return crew.flatMap(({ id, state, createdAt }) => {
    const upIn = state === "running" ? 0 : Math.max(0, backlog.bootSeconds - msBetween(createdAt, now) / SECOND);
    return Array.from({ length: backlog.slots }, (_, slot) => {
      const task = held.get(id)?.[slot];
      return task ? secondsLeft(task.elapsed, taskSeconds) : upIn;
    });
  });
}

/** The tasks that these slots will have begun by then. */
export const startsWithin = (slots: number[], taskSeconds: number, seconds: number) =>
  sum(slots, (freeIn) => (freeIn > seconds ? 0 : 1 + Math.floor((seconds - freeIn) / taskSeconds)));

/** When they will have begun this many. */
export function secondsToStart(slots: number[], taskSeconds: number, count: number): number {
  if (slots.length === 0) return Number.POSITIVE_INFINITY;
  let [early, late] = [0, slots.reduce((a, b) => Math.max(a, b)) + count * taskSeconds];
  while (late - early > SHORTEST_TASK_SECONDS) {
    const middle = (early + late) / 2;
    if (startsWithin(slots, taskSeconds, middle) >= count) late = middle;
    else early = middle;
  }
  return late;
}
