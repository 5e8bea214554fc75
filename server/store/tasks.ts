import { and, asc, isNull, type SQL, sql } from "drizzle-orm";
import type { Db } from "./db/database";
import { batches, tasks } from "./schema";
import type { TaskState } from "./shapes/tasks";

/** Its end has not been announced. */
export const isOpenBatch = isNull(batches.endedAt);
export const hasTasksLeft = sql`(${batches.queued} + ${batches.running} > 0)`;

/** The state is in the statement's text, so that a prepared plan can use that state's index. */
export const isTaskIn = (state: TaskState) => sql`${tasks.state} = ${sql.raw(`'${state}'`)}`;

/** Oldest first. */
export const readOpenBatches = (db: Db, where?: SQL) =>
  db.select().from(batches).where(and(isOpenBatch, where)).orderBy(asc(batches.id));
