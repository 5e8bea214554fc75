import { SECOND } from "../../../lib/clock";
import { sum } from "../../../lib/sum";
import { plural, spanInWords } from "../../../lib/text";
import type { Backlog } from "../demand/backlog";
import { type CrewMember, secondsToStart, slotsOf, startsWithin, taskSecondsOf } from "../demand/forecast";

/** The fleet grows only while each worker has work for this many times its boot. */
const WORK_PER_BOOT = 2;
/** A task time rests on few tasks at first, so the fleet is at most this many times its running workers. */
const MOST_GROWTH = 10;
const FAILURES_FOR_A_SECOND_OPINION = 5;

export interface CrewSize {
  instances: number;
  why: string;
  taskSeconds: number | null;
  bootSeconds: number;
  /** A rental that takes longer than this to boot finds the queue empty. Null with no bound. */
  lastStartSeconds: number | null;
}

type Work = Pick<Backlog, "queued" | "running" | "runs" | "slots" | "bootSeconds">;

/** How many more workers would each find work enough once they are up. */
function worthAdding(work: Work, slots: number[], taskSeconds: number, crewSize: number): number {
  const { queued, bootSeconds: boot } = work;
  const leftAtBoot = queued - startsWithin(slots, taskSeconds, boot);
  if (leftAtBoot <= 0) return 0;
  const underWay = sum(slots, (freeIn) =>
    freeIn > boot ? freeIn - boot : taskSeconds - ((boot - freeIn) % taskSeconds),
  );
  const workerSeconds = (leftAtBoot * taskSeconds + underWay) / work.slots;
  // A worker with one long task has work enough, though its other slots are empty.
  const worthIt = taskSeconds >= WORK_PER_BOOT * boot ? queued : workerSeconds / (WORK_PER_BOOT * boot) - crewSize;
  return Math.max(0, Math.min(Math.ceil(leftAtBoot / work.slots), Math.floor(worthIt)));
}

/**
 * How many workers a queue calls for. `crew` is those that run or boot and can be counted on, and `kept` says which
 * running ones have a task or have only just finished one. Pure.
 */
export function crewSize(
  work: Work,
  crew: readonly (CrewMember & { kept: boolean })[],
  targetRate: number | null,
  now: Date,
): CrewSize {
  const { queued, runs, bootSeconds } = work;
  const taskSeconds = taskSecondsOf(runs, work.running);
  const size = (instances: number, why: string, lastStartSeconds: number | null = null) => ({
    ...{ instances, why, taskSeconds, bootSeconds, lastStartSeconds },
  });
  if (queued === 0) return size(crew.filter(({ kept }) => kept).length, "No task is queued.");

  const waiting = `${plural(queued, "task")} ${queued === 1 ? "is" : "are"} queued`;
  const running = crew.filter(({ state }) => state === "running");
  const runningIds = new Set<number | null>(running.map(({ id }) => id));
  const free = running.length * work.slots - work.running.filter(({ instanceId }) => runningIds.has(instanceId)).length;
  // A boot that has been paid for in part goes on for as long as a task is left for it.
  const staying = Math.max(
    1,
    Math.min(crew.length, running.length + Math.ceil(Math.max(0, queued - free) / work.slots)),
  );
  if (taskSeconds === null) return size(staying, `${waiting}, and one worker shows first how long they take.`);
  if (runs.runs > 0 && runs.succeeded === 0) {
    const least = runs.runs >= FAILURES_FOR_A_SECOND_OPINION ? 2 : 1;
    return size(Math.max(least, staying), `${waiting}, but none has succeeded yet, which may be a machine's fault.`);
  }

  const slots = slotsOf(crew, work, taskSeconds, now);
  const atTarget = targetRate ? Math.ceil((targetRate * taskSeconds) / 3600 / work.slots) : Number.POSITIVE_INFINITY;
  const worthIt = crew.length + worthAdding(work, slots, taskSeconds, crew.length);
  const wanted = Math.min(worthIt, atTarget, MOST_GROWTH * Math.max(1, running.length));
  const times = `each takes about ${spanInWords(taskSeconds * SECOND)}, and a boot ${spanInWords(bootSeconds * SECOND)}`;
  return size(
    wanted > crew.length ? wanted : staying,
    `${waiting}; ${times}.`,
    crew.length > 0 ? secondsToStart(slots, taskSeconds, queued) : null,
  );
}
