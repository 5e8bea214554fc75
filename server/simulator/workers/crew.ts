import { isLinked } from "../../store/shapes/link";
import type { Account } from "../model/account";
import type { Rental } from "../model/rental";
import { LogFiles } from "./log-files";
import { Worker, type WorkerTiming } from "./worker";

/** Workers must start when their container does, even if nobody is asking the simulator anything. */
const SETTLE_EVERY_MS = 100;

/** Keeps a worker in every running container that has a manager to report to. Returns a function that stops them. */
export function startWorkers(account: Account, timing: WorkerTiming): () => Promise<void> {
  const workers = new Map<number, Worker>();
  const disks = new Map<number, LogFiles>();
  const runs = new Set<Promise<void>>();

  account.onChange = (rental) => {
    const worker = workers.get(rental.id);
    if (rental.containerIsUp && worker?.boot === rental.boots) {
      if (rental.hurried) worker.wake();
      return;
    }
    worker?.stop();
    workers.delete(rental.id);
    if (rental.destroyedAt) disks.delete(rental.id);
    if (rental.containerIsUp && canReport(rental)) launch(rental);
  };

  function launch(rental: Rental): void {
    const logs = disks.get(rental.id) ?? new LogFiles();
    const worker = new Worker(account, rental, logs, timing);
    disks.set(rental.id, logs);
    workers.set(rental.id, worker);
    const run = worker.run().finally(() => runs.delete(run));
    runs.add(run);
  }

  const ticker = setInterval(() => account.ledger.settle(), SETTLE_EVERY_MS).unref();
  return async () => {
    clearInterval(ticker);
    account.onChange = () => {};
    for (const worker of workers.values()) worker.stop();
    await Promise.all(runs);
  };
}

/** No SSH server is simulated, so one that waits to be dialled has nothing to call. */
function canReport({ env, traits }: Rental): boolean {
  const { VAST_MANAGER_URL: managerUrl, VAST_MANAGER_TOKEN: token } = env;
  return Boolean(managerUrl && token && !isLinked({ managerUrl })) && traits.defect !== "no_network";
}
