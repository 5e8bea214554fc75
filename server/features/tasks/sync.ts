import { and } from "drizzle-orm";
import type { Uses } from "../../core/fleet/services";
import { Refusal } from "../../lib/errors";
import { exported } from "../../lib/shell";
import { batched, builtOnce, hasTasksLeft, isOpenBatch, type Store } from "../../store";
import { batches, type Instance } from "../../store/schema";
import { scriptCan } from "../../store/shapes/abilities";
import { appendLog } from "../workers/logs/append";
import { taskLogId } from "../workers/logs/protocol";
import { countVolume } from "../workers/logs/push";
import { type Call, exchange, type Held, isAttempt } from "./exchange";
import { readRunningOn } from "./moves";

type Reported = Held & { offset: number; output: Buffer };

const base64 = (text: string) => Buffer.from(text).toString("base64");

const runningOn = batched(async (db, ids: number[]) => {
  const running = await readRunningOn(db, ids);
  return ids.map((id) => running.get(id) ?? []);
});

/** Before the results, so that a task which shows as ended has its whole log. */
async function saveOutput(services: Uses<"database" | "redact">, instance: Instance, held: Reported[]): Promise<void> {
  const talking = held.filter(({ output }) => output.length > 0);
  if (talking.length === 0) return;
  const given = await runningOn(services.db, instance.id);
  for (const each of talking.filter((each) => given.some((task) => isAttempt(task, each)))) {
    const { id, attempt, offset, output: data } = each;
    try {
      await countVolume(instance, data.length);
    } catch (error) {
      // The log then shows a gap. A flood of output must not hold back the results.
      if (error instanceof Refusal) continue;
      throw error;
    }
    await appendLog(services, { id: taskLogId(id), bootId: null }, { source: `attempt ${attempt}`, data, offset });
  }
}

/** A worker's whole exchange about tasks, in the shape that its script reads. */
export async function syncTasks(
  services: Uses<"database" | "redact">,
  instance: Instance,
  call: Omit<Call, "instanceId" | "held"> & { held: Reported[] },
) {
  await saveOutput(services, instance, call.held);
  const { state, start, stop } = await exchange(services, { ...call, instanceId: instance.id });
  return {
    state,
    stop: stop.map(({ id, attempt }) => `${id}.${attempt}`),
    start: start.map(({ id, attempts: attempt, timeoutSeconds: seconds, command, env }) => ({
      ...{ id, attempt, seconds },
      command: base64(command),
      env: base64(exported({ ...env, TASK_ID: String(id), TASK_ATTEMPT: String(attempt) })),
    })),
  };
}

const busyWorkloads = builtOnce((db) =>
  db
    .selectDistinct({ name: batches.workload })
    .from(batches)
    .where(and(isOpenBatch, hasTasksLeft))
    .prepare("workloads_with_tasks"),
);

const isBusy = batched(async (db, names: string[]) => {
  const busy = await busyWorkloads(db).execute();
  return names.map((asked) => busy.some(({ name }) => name === asked));
});

/** Whether a heartbeat's reply asks the worker to sync. Running tasks count, since it may not have received its own. */
export async function hasTasksFor({ db }: Store, instance: Instance): Promise<boolean> {
  const { state, workload } = instance;
  return state === "running" && workload !== null && scriptCan(instance, "tasks") && isBusy(db, workload);
}
