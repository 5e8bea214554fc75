import { and, between, eq, sql } from "drizzle-orm";
import { who } from "../../core/fleet/orders";
import { getWorkload } from "../../core/workloads/workloads";
import { Refusal } from "../../lib/errors";
import { plural } from "../../lib/text";
import {
  type Actor,
  actorName,
  appendEvent,
  type Db,
  exclusively,
  isOpenBatch,
  only,
  readPolicy,
  type Store,
} from "../../store";
import { type Batch, batches, submissions, tasks, type Workload } from "../../store/schema";
import { TASK_DEFAULTS, TASK_LIMITS, type TaskInput } from "../../store/shapes/tasks";
import { whyNoTakers } from "../autopilot/demand/backlog";
import { configureDemand, findDemandRow } from "../autopilot/demand/demand";
import { batchName, getBatch, totalOf } from "./batches";
import { tally } from "./moves";

/** At this size, and each time that a batch doubles, a plan that was made for a shorter queue could read it all for each claim. */
const WORTH_NEW_STATISTICS = 1_000;

export interface Submission {
  workload: string;
  tasks: TaskInput[];
  /** For the tasks that have none of their own. */
  command?: string;
  name?: string;
  batchId?: number;
  maxAttempts?: number;
  timeoutMinutes?: number;
  requestId?: string;
}

type Places = Omit<typeof submissions.$inferSelect, "requestId">;

function requireCommands({ tasks: given, command }: Submission): void {
  const lacking = given.findIndex((task) => task.command === undefined);
  if (lacking < 0) return;
  if (!command) throw new Refusal("BAD_REQUEST", `tasks[${lacking}].command: is needed, or else one command for all`);
  const { repeatedMib } = TASK_LIMITS;
  if (command.length * given.length <= repeatedMib * 2 ** 20) return;
  const size = `${command.length} characters for each of ${given.length} tasks is over ${repeatedMib} MiB`;
  throw new Refusal("BAD_REQUEST", `command: ${size}. Have the workload's setup write it to a file, and run that.`);
}

async function findRepeat(db: Db, workload: Workload, given: Submission): Promise<Places | undefined> {
  if (given.requestId === undefined) return undefined;
  const [earlier] = await db.select().from(submissions).where(eq(submissions.requestId, given.requestId));
  if (!earlier) return undefined;
  const size = earlier.lastPlace - earlier.firstPlace + 1;
  if (size === given.tasks.length && (await getBatch(db, earlier.batchId)).workload === workload.name) return earlier;
  throw new Refusal("CONFLICT", `This requestId was used for other tasks, in batch ${earlier.batchId}`);
}

async function openBatch({ db, clock }: Store, actor: Actor, workload: string, given: Submission): Promise<Batch> {
  if (given.batchId !== undefined) {
    const batch = await getBatch(db, given.batchId);
    if (batch.workload === workload) return batch;
    throw new Refusal("BAD_REQUEST", `Batch ${batch.id} is for ${batch.workload}, and not for ${workload}`);
  }
  const { name, maxAttempts = TASK_DEFAULTS.maxAttempts, timeoutMinutes = TASK_DEFAULTS.timeoutMinutes } = given;
  const birth = { createdAt: clock.now(), changedAt: clock.now(), createdBy: actorName(actor) };
  const values = { workload, name: name || null, maxAttempts, timeoutMinutes, ...birth };
  return only(await db.insert(batches).values(values).returning());
}

async function requireRoom(db: Db, batch: Batch, added: number): Promise<void> {
  const { perBatch, unfinished: most } = TASK_LIMITS;
  if (totalOf(batch) + added > perBatch) {
    const has = `Batch ${batch.id} has ${plural(totalOf(batch), "task")}`;
    throw new Refusal("BAD_REQUEST", `${has}, and may have ${perBatch}. Submit these as a new batch.`);
  }
  const unfinished = sql`coalesce(sum(${batches.queued} + ${batches.running}), 0)`.mapWith(Number);
  if (only(await db.select({ unfinished }).from(batches).where(isOpenBatch)).unfinished + added > most) {
    throw new Refusal("TOO_MANY_REQUESTS", `At most ${most} tasks can be queued or running. Submit these later.`);
  }
}

export async function enqueue(locked: Store, actor: Actor, workload: string, given: Submission): Promise<Places> {
  const { db } = locked;
  const batch = await openBatch(locked, actor, workload, given);
  const { length: count } = given.tasks;
  await requireRoom(db, batch, count);
  const { maxAttempts = batch.maxAttempts, timeoutMinutes = batch.timeoutMinutes, requestId } = given;
  const [batchId, before] = [batch.id, totalOf(batch)];
  await db.execute(sql`
    insert into tasks (batch_id, place, command, env, max_attempts, timeout_seconds)
    select ${batchId}::integer, ${before}::integer + place, coalesce(command, ${given.command ?? null}::text), env, ${maxAttempts}::integer,
      ${Math.ceil(timeoutMinutes * 60)}::integer
    from rows from (json_to_recordset(${JSON.stringify(given.tasks)}::text::json) as (command text, env jsonb))
      with ordinality as given(command, env, place)`);
  await tally(locked, [{ batchId, from: null, to: "queued", count }]);
  const places = { batchId, firstPlace: before + 1, lastPlace: before + count };
  if (requestId !== undefined) await db.insert(submissions).values({ requestId, ...places });
  const reason = `${batchName(batch)}: ${plural(count, "task")} ${before > 0 ? "added" : "submitted"} by ${who(actor)}`;
  await appendEvent(locked, actor, { type: "batch", batchId, workload, action: "submitted", reason });
  return places;
}

/** Makes tasks the workload's demand source. Says so if that puts another source out of use. */
export async function driveByTasks(locked: Store, actor: Actor, workload: string): Promise<string[]> {
  const source = (await findDemandRow(locked.db, workload))?.source;
  if (source === "tasks") return [];
  await configureDemand(locked, actor, { workload, source: "tasks" });
  if (!source && !(await readPolicy(locked.db, workload)).targetRate) return [];
  return [`Tasks are now the demand source of ${workload}, so its autopilot keeps workers only while there are tasks.`];
}

async function whatWouldWait(db: Db, workload: Workload): Promise<string[]> {
  const unable = whyNoTakers(workload);
  if (unable) return [unable];
  const { mode } = await readPolicy(db, workload.name);
  if (mode === "auto") return [];
  return [
    `The autopilot's mode for ${workload.name} is ${mode}, so it rents no worker for these tasks, and ends none.`,
  ];
}

/** All or nothing. */
export async function submitTasks(store: Store, actor: Actor, given: Submission) {
  const { db } = store;
  requireCommands(given);
  const { places, warnings } = await exclusively(store, async (locked) => {
    const workload = await getWorkload(locked.db, given.workload);
    const repeat = await findRepeat(locked.db, workload, given);
    const switched = repeat ? [] : await driveByTasks(locked, actor, workload.name);
    return {
      places: repeat ?? (await enqueue(locked, actor, workload.name, given)),
      warnings: [...switched, ...(await whatWouldWait(locked.db, workload))],
    };
  });
  const { batchId, firstPlace, lastPlace } = places;
  const doublings = (size: number) => Math.floor(Math.log2(1 + size / WORTH_NEW_STATISTICS));
  if (doublings(lastPlace) > doublings(firstPlace - 1)) await db.execute(sql`analyze tasks`);
  const { ids } = only(
    await db
      .select({ ids: sql<number[]>`json_agg(${tasks.id} order by ${tasks.place})` })
      .from(tasks)
      .where(and(eq(tasks.batchId, batchId), between(tasks.place, firstPlace, lastPlace))),
  );
  return { batchId, ids, ...(warnings.length > 0 && { warnings }) };
}
