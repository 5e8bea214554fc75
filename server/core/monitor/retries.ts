import { and, asc, isNull, lte, notInArray, or, type SQL, sql } from "drizzle-orm";
import { type Instance, instances } from "../../store/schema";
import type { Uses } from "../fleet/services";

/**
 * Offers `step` the rows that match `where` and are due, until each has had a turn. It returns those that it dealt
 * with. The rows are read afresh for each step, since a paced call can take seconds. `Row` is what `where` ensures.
 */
export async function workThrough<Row extends Instance>(
  { db, clock, signal }: Uses<"signal">,
  where: SQL | undefined,
  limit: number,
  step: (first: Row, due: Row[]) => Promise<Instance[]>,
): Promise<void> {
  // Only a row that failed can come due again, and it then has a retry time.
  const hadTurn: number[] = [];
  while (!signal.aborted) {
    const isRetryDue = and(lte(instances.nextAttemptAt, clock.now()), notInArray(instances.id, hadTurn));
    const due = (await db
      .select()
      .from(instances)
      .where(and(where, or(isNull(instances.nextAttemptAt), isRetryDue)))
      .orderBy(sql`${instances.nextAttemptAt} nulls first`, asc(instances.id))
      .limit(limit)) as Row[];
    if (!due[0]) return;
    hadTurn.push(...(await step(due[0], due)).map((row) => row.id));
  }
}
