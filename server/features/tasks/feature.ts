import { stallMsAt } from "../../core/monitor/downtime";
import type { Feature } from "../../core/monitor/jobs";
import { msBetween, SECOND } from "../../lib/clock";
import type { FleetEvent } from "../../store";
import { readOpenBatches } from "../../store";
import { drainBadWorkers } from "./bad-workers";
import { chargeBatches, closeBatches } from "./close";
import { takeBackTasks } from "./sweep";

const EVERY_MS = 2 * SECOND;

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
          const open = await readOpenBatches(leader.db);
          if (msBetween(lookedAt, clock.now()) > stallMsAt(EVERY_MS)) watchedSince = clock.now();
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
