import { and, asc, eq, isNull, lte, notInArray, or, type SQL, sql } from "drizzle-orm";
import { later, SECOND } from "../../lib/clock";
import type { Store } from "../../store/events/append";
import { mayBill } from "../../store/instances/read";
import { type Instance, instances } from "../../store/schema";
import type { Services } from "../services";

/** With the act step looking every second, this keeps retries under ten seconds apart. */
const LONGEST_WAIT_MS = 8 * SECOND;

/**
 * Offers `step` the rows that match `where` and are due, until each has had a turn. It returns those that it dealt
 * with. The rows are read afresh for each step, since a paced call can take seconds.
 */
export async function workThrough(
  { db, clock, signal }: Services,
  where: SQL | undefined,
  limit: number,
  step: (first: Instance, due: Instance[]) => Promise<Instance[]>,
): Promise<void> {
  // Only a row that failed can come due again, and it then has a retry time.
  const hadTurn: number[] = [];
  while (!signal.aborted) {
    const isRetryDue = and(lte(instances.nextAttemptAt, clock.now()), notInArray(instances.id, hadTurn));
    const due = await db
      .select()
      .from(instances)
      .where(and(where, or(isNull(instances.nextAttemptAt), isRetryDue)))
      .orderBy(sql`${instances.nextAttemptAt} nulls first`, asc(instances.id))
      .limit(limit);
    if (!due[0]) return;
    hadTurn.push(...(await step(due[0], due)).map((row) => row.id));
  }
}

export async function retryLater(
  { db, clock }: Store,
  row: Instance,
  lastError: string,
  also: Partial<Instance> = {},
): Promise<void> {
  const waitMs = Math.min(LONGEST_WAIT_MS, 2 ** row.attempts * SECOND);
  await db
    .update(instances)
    .set({ attempts: row.attempts + 1, nextAttemptAt: later(clock.now(), waitMs), lastError, ...also })
    .where(and(eq(instances.id, row.id), eq(instances.version, row.version), mayBill));
}
