import { randomBytes } from "node:crypto";
import { eq } from "drizzle-orm";
import { type Deploying, deploy, findRepeat } from "../../core/fleet/deploy";
import type { Uses } from "../../core/fleet/services";
import { saveWorkload } from "../../core/workloads/save";
import type { WorkloadInput } from "../../core/workloads/schema";
import { deleteWorkload } from "../../core/workloads/workloads";
import { Refusal } from "../../lib/errors";
import { type Actor, type Db, exclusively, only } from "../../store";
import { runs, tasks } from "../../store/schema";
import { TASK_LIMITS, type TaskInput } from "../../store/shapes/tasks";
import { enqueue } from "../tasks/submit";

/** Just under the longest timeout of a task, and the longest self-stop. */
const LONGEST_HOURS = TASK_LIMITS.timeoutMinutes / 60 - 1;

export interface RunRequest extends Pick<WorkloadInput, "diskGb" | "launch" | "registry"> {
  image: string;
  command: string;
  /** Only the command sees these, so Vast does not. */
  env?: TaskInput["env"];
  offerId: number;
  maxPrice: number;
  maxDollars: number;
  maxHours?: number;
  requestId?: string;
}

async function findRun(db: Db, instanceId: number) {
  const [run] = await db.select().from(runs).where(eq(runs.instanceId, instanceId));
  if (!run?.taskId) throw new Refusal("CONFLICT", `This requestId was used for instance ${instanceId}`);
  return { workload: run.workload, instanceId, taskId: run.taskId };
}

/** Rents an offer for one command. From here on the manager ends the rental, whatever becomes of the caller. */
export async function startRun(services: Deploying & Uses<"redact">, actor: Actor, request: RunRequest) {
  const { db } = services;
  const { command, env, offerId, maxPrice, maxDollars, requestId, maxHours: _, ...container } = request;
  const repeated = await findRepeat(db, request);
  if (repeated) return findRun(db, repeated.id);

  // The container cannot count dollars, but it destroys itself on time with no manager. It must not stop itself
  // before that: a stopped one would bill for its disk without end.
  const maxHours = Math.min(request.maxHours ?? Infinity, maxDollars / maxPrice, LONGEST_HOURS);
  const minutes = Math.ceil(maxHours * 60);
  const name = `run-${randomBytes(4).toString("hex")}`;
  await exclusively(services, async (locked) => {
    const terms = { limits: { maxDollars, maxHours }, selfStopMinutes: minutes + 1 };
    await saveWorkload(locked, actor, { ...container, ...terms, name, commands: { setup: "true" } });
    await locked.db.insert(runs).values({ workload: name, createdAt: locked.clock.now() });
  });

  let isSaved = false;
  try {
    const instance = await deploy(services, actor, {
      ...{ workload: name, offerId, maxPrice, requestId, reason: "a run of one command" },
      async alongside(locked, { id: instanceId }) {
        const batch = { workload: name, tasks: [{ command, env }], maxAttempts: 1, timeoutMinutes: minutes };
        const { batchId } = await enqueue(locked, actor, name, batch);
        const task = only(await locked.db.select({ id: tasks.id }).from(tasks).where(eq(tasks.batchId, batchId)));
        await locked.db.update(runs).set({ instanceId, taskId: task.id }).where(eq(runs.workload, name));
        isSaved = true;
      },
    });
    return await findRun(db, instance.id);
  } finally {
    // It was refused, or its twin request was first.
    if (!isSaved) await deleteWorkload(services, actor, name);
  }
}
