import { eq } from "drizzle-orm";
import { expect } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../server/lib/clock";
import { sum } from "../../server/lib/sum";
import { conditions, instances } from "../../server/store/schema";

/** Ways to work: with the GPU and a counter, in one long task with no counter, or on the CPU with a counter. */
export const STYLES = ["counting", "longTask", "cpu"];
/** Ways not to: with the GPU unused, with it spinning, or with a run that keeps crashing. */
export const LAPSES = ["unused", "spinning", "crashing"];
/** The share of a limit at which its drain begins. */
const DRAINS_AT = 0.9;

/** The truth about what each rental does, which the manager has only reports of. */
export function createJobs(vast, clock) {
  const jobs = new Map();
  const now = () => clock.now().getTime();
  function of({ id }) {
    if (!jobs.has(id)) jobs.set(id, { style: "longTask", lapse: null, since: now(), completed: 0, crashes: 0 });
    return jobs.get(id);
  }
  return {
    of,
    change(rental, changes) {
      const job = of(rental);
      const wasWorking = job.lapse === null;
      Object.assign(job, { crashes: 0, ...changes });
      // Without a counter, a spinning GPU cannot be told from work.
      if (job.lapse === "spinning" && job.style === "longTask") job.lapse = null;
      if (wasWorking) job.stoppedAt = now();
      job.since = now();
      job.hasCrashed ||= job.lapse === "crashing";
      const isBusy = job.lapse ? job.lapse === "spinning" : job.style !== "cpu";
      vast.patch(rental.id, { gpu_util: isBusy ? 90 : 0 });
    },
    /** What its next heartbeat carries. */
    beat(rental) {
      const job = of(rental);
      if (!job.lapse) job.completed += 1;
      if (job.lapse === "crashing") job.crashes += 10;
      const exits = { status: 1, endings: job.crashes, crashes: job.crashes, lines: "" };
      return { exits, done: job.done, completed: job.style === "longTask" ? undefined : job.completed };
    },
  };
}

/** After a tick. Whatever hid the fleet from the manager, or this rental, starts the time afresh. */
export async function expectLimitsKept(world, graceSeconds) {
  const now = world.clock.now().getTime();
  const idle = world.ours().filter((rental) => ["unused", "crashing"].includes(world.jobs.of(rental).lapse));
  if (!world.hasLimits || world.disturbedAt >= now) return;
  if ((await world.db.$count(conditions, eq(conditions.kind, "hold"))) > 0) world.heldAt = now;
  for (const row of await world.db.select().from(instances)) {
    const { id, state, limits, createSentAt, stateSince, vastId } = row;
    if (state === "killed" || !createSentAt) continue;
    expect(now - createSentAt, `instance ${id} is past its time`).toBeLessThan((limits.maxHours ?? Infinity) * HOUR);

    const rental = idle.find((each) => each.id === vastId && each.status === "running");
    if (!rental || state !== "running" || limits.idleMinutes === null) continue;
    const since = Math.max(world.jobs.of(rental).since, stateSince, world.disturbedAt, world.heldAt);
    const allowedMs = limits.idleMinutes * MINUTE + graceSeconds * SECOND;
    expect(now - since, `instance ${id} bills without working`).toBeLessThanOrEqual(allowedMs);
  }
}

/** Whether a kill for a limit, or for a crash loop, was due. */
export function wasDue(world, rental, { killCode, killedAt, createSentAt, limits, dphTotal }) {
  const job = world.jobs.of(rental);
  const hours = (killedAt - createSentAt) / HOUR;
  if (killCode === "time_limit") return hours >= DRAINS_AT * limits.maxHours - 1e-9;
  if (killCode === "spend_limit") return hours * dphTotal >= DRAINS_AT * limits.maxDollars - 1e-9;
  if (killCode === "crash_loop") return job.hasCrashed === true;
  return killCode === "idle" && job.lapse !== null && killedAt - job.stoppedAt >= limits.idleMinutes * MINUTE;
}

/** Once the faults have ended. The ledger learns of a change of price only when the manager can see it. */
export function expectMoneyKept(rental, { id, limits, dphTotal }, lateSeconds) {
  const billed = sum([...rental.charges.values()], ({ gpu, disk }) => gpu + disk);
  const allowed = (limits.maxDollars ?? Infinity) + (dphTotal * lateSeconds) / 3600;
  expect(billed, `instance ${id} is past its dollars`).toBeLessThanOrEqual(allowed);
}
