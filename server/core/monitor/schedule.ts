import cron from "node-cron";
import { msBetween, SECOND } from "../../lib/clock";
import type { Uses } from "../fleet/services";
import { createMonitor, type Monitor, type MonitorHooks, type MonitorServices } from "./monitor";

/** Runs the monitor until `services.signal` aborts: it ticks on MONITOR_CRON, and acts as soon as an intent is saved. */
export async function scheduleMonitor(services: MonitorServices & Uses<"feed">, hooks: MonitorHooks): Promise<Monitor> {
  const { config, feed, signal, log } = services;
  const task = cron.createTask(config.monitorCron, () => void monitor.tick(), {
    // The monitor notices a stall itself; node-cron's own warning would break the log's format.
    logger: {
      info: () => {},
      debug: () => {},
      warn: () => {},
      error: (err) => log.error({ err }, "The schedule failed"),
    },
  });
  const [first, second] = task.getNextRuns(2);
  const monitor = await createMonitor(services, hooks, first && second ? msBetween(first, second) : 0).catch(
    (error) => {
      task.destroy();
      throw error;
    },
  );

  const unsubscribe = feed.subscribe((events) => {
    const isIntent = (event: (typeof events)[number]) =>
      event.type === "transition"
        ? ["requested", "loading", "stopped", "killed"].includes(event.to)
        : event.type === "teardown";
    if (events.some(isIntent)) void monitor.act();
  });
  const retries = setInterval(monitor.act, SECOND);
  const stop = () => {
    unsubscribe();
    clearInterval(retries);
    task.destroy();
  };
  if (signal.aborted) {
    stop();
    return monitor;
  }
  signal.addEventListener("abort", stop);
  task.start();
  void monitor.tick();
  void monitor.act();
  return monitor;
}
