import { and, eq, isNotNull, isNull, type SQL } from "drizzle-orm";
import { exclusively } from "../../store";
import { confirmTeardowns, isTearingDown, markDestroysAccepted, retryLater } from "../../store/instances";
import { type Instance, instances, type Rented } from "../../store/schema";
import { BULK_LIMIT } from "../../vast/client";
import { isVastError } from "../../vast/errors";
import type { Uses } from "../fleet/services";
import { workThrough } from "./retries";

const FEWEST_FOR_BULK = 3;

export const awaitsDestroy = and(isTearingDown, isNotNull(instances.vastId), isNull(instances.destroyAcceptedAt));
const awaitsConfirmation = and(isTearingDown, isNotNull(instances.destroyAcceptedAt));
const vastIdsOf = (rows: Rented[]) => rows.map((row) => row.vastId);

/**
 * A bulk destroy reports nothing per id, so it takes only instances whose absence from the list will mean something.
 * A failure alternates with single calls, in case the bulk call itself, or one id in it, is the problem.
 */
const suitsBulk = (row: Instance) => row.firstListedAt !== null && row.attempts % 2 === 0;

export function sendDestroys(services: Uses<"signal" | "vast">, ready: SQL | undefined): Promise<void> {
  return workThrough<Rented>(services, ready, BULK_LIMIT, async (first, due) => {
    const bulk = due.filter(suitsBulk);
    const batch = bulk.length >= FEWEST_FOR_BULK ? bulk : [first];
    try {
      if (batch.length > 1) await services.vast.destroyMany(vastIdsOf(batch));
      else await services.vast.destroy(first.vastId);
    } catch (error) {
      if (!isVastError(error)) throw error;
      for (const row of batch) await retryLater(services, row, error.message);
      return batch;
    }
    await exclusively(services, (locked) => markDestroysAccepted(locked, vastIdsOf(batch)));
    return batch;
  });
}

/** "Accepted" is not "gone": each destroy is read back. A sweep confirms many at once, and often gets there first. */
export function confirmDestroys(services: Uses<"signal" | "vast">): Promise<void> {
  return workThrough<Rented>(services, awaitsConfirmation, 1, async (row) => {
    try {
      const { instance } = await services.vast.show(row.vastId);
      if (instance)
        await retryLater(services, row, "Vast accepted the destroy, but still shows it", { destroyAcceptedAt: null });
      else await confirmTeardowns(services, eq(instances.id, row.id));
    } catch (error) {
      if (!isVastError(error)) throw error;
      // With no way to read it back, the destroy may have been lost. Every other retry sends it again.
      await retryLater(services, row, error.message, row.attempts % 2 === 1 ? { destroyAcceptedAt: null } : {});
    }
    return [row];
  });
}
