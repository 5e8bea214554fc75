import { and, eq, isNotNull, ne } from "drizzle-orm";
import { msBetween } from "../../lib/clock";
import { type Instance, instances } from "../../store/schema";
import { isVastError, type VastError } from "../../vast/errors";
import { withInstance } from "../fleet/orders";
import { abandonStart } from "../fleet/start";
import { freshOrder, STOP_SETTLES_MS } from "../fleet/stop";
import type { Services } from "../services";
import { retryLater, workThrough } from "./retries";
import { showsStopped, type Tracks } from "./tracks";

/** Sends each saved stop and start. Both are safe to repeat. */
export async function sendOrders(services: Services, tracks: Tracks): Promise<void> {
  await followStops(services, tracks);
  const ordered = and(ne(instances.pendingOrder, "start_once_stopped"), isNotNull(instances.vastId));
  return workThrough(services, ordered, 1, async (row) => {
    const starting = row.pendingOrder === "start";
    try {
      await services.vast.setState(row.vastId ?? 0, starting ? "running" : "stopped");
      await markSent(services, row, row.pendingOrder === "restart" ? { pendingOrder: "start_once_stopped" } : {});
    } catch (error) {
      if (!isVastError(error)) throw error;
      if (!starting || !isVastError(error, "queued", "no_credit", "refused"))
        await retryLater(services, row, error.message);
      // Its worker has called, so an earlier try has worked.
      else if (!row.starting) await markSent(services, row);
      else if (error.kind === "queued") await markSent(services, row, { starting: "queued" });
      else await cancelStart(services, row, error);
    }
    return [row];
  });
}

/** Lets each waiting start go once Vast shows its stop, and repeats a stop that has not shown in time. */
async function followStops({ db }: Services, tracks: Tracks): Promise<void> {
  const waiting = eq(instances.pendingOrder, "start_once_stopped");
  for (const { id, version, vastId, orderSentAt } of await db.select().from(instances).where(waiting)) {
    const track = tracks.get(vastId ?? 0);
    if (!track?.listing || !orderSentAt || track.seenAt < orderSentAt) continue;
    const hasShown = showsStopped(track.listing);
    if (!hasShown && msBetween(orderSentAt, track.seenAt) < STOP_SETTLES_MS) continue;
    await db
      .update(instances)
      .set(freshOrder(hasShown ? "start" : "restart"))
      .where(and(eq(instances.id, id), eq(instances.version, version)));
  }
}

/** If the row has moved on meanwhile, it may carry a newer order, which stays pending. */
async function markSent({ db, clock }: Services, row: Instance, also: Partial<Instance> = {}): Promise<void> {
  await db
    .update(instances)
    .set({ ...freshOrder(null), orderSentAt: clock.now(), ...also })
    .where(and(eq(instances.id, row.id), eq(instances.version, row.version)));
}

function cancelStart(services: Services, row: Instance, error: VastError): Promise<void> {
  return withInstance(services, row.id, async (locked, instance) => {
    if (instance.version === row.version) await abandonStart(locked, instance, `Start cancelled: ${error.message}`);
  });
}
