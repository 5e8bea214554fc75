import { asc } from "drizzle-orm";
import type { Feature } from "../../core/monitor/jobs";
import { msBetween, SECOND } from "../../lib/clock";
import type { FleetEvent } from "../../store";
import { batches } from "../../store/schema";
import { drainBadWorkers } from "./bad-workers";
import { chargeBatches, closeBatches, isOpen } from "./close";
import { takeBackTasks } from "./sweep";

const EVERY_MS = 2 * SECOND;
/** A longer gap between two looks means that the manager was not working. */
const STALL_MS = 30 * SECOND;

const mayLoseTasks = (event: FleetEvent) =>
  event.type === "transition" && (event.from === "running" || event.from === "draining");

export const taskQueue: Feature = ({ clock }) => {
  let lookedAt = new Date(0);
  let watchedSince = clock.now();
  return {
    jobs: [
      {
        name: "tasks",
        everyMs: EVERY_MS,
        wakeOn: (event) => event.type === "batch" || mayLoseTasks(event),
        async run(leader) {
          const open = await leader.db.select().from(batches).where(isOpen).orderBy(asc(batches.id));
          if (msBetween(lookedAt, clock.now()) > STALL_MS) watchedSince = clock.now();
          lookedAt = clock.now();
          if (open.length === 0) return;
          await takeBackTasks(leader, watchedSince);
          await chargeBatches(leader, open);
          if (open.some(({ queued, running }) => queued + running === 0)) await closeBatches(leader);
          await drainBadWorkers(leader);
        },
      },
    ],
  };
};
