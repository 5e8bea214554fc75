import { and, eq, isNotNull, ne } from "drizzle-orm";
import { msBetween } from "../../lib/clock";
import { discreetMessageOf } from "../../lib/errors";
import { appendEvent, exclusively, MONITOR, type Store } from "../../store";
import {
  endInterruption,
  findInstances,
  markOrderSent,
  markRebootSent,
  retryLater,
  saveOrder,
} from "../../store/instances";
import { type Instance, instances, type Rented } from "../../store/schema";
import { isVastError, type VastError } from "../../vast/errors";
import { withInstance } from "../fleet/orders";
import type { Uses } from "../fleet/services";
import { abandonStart } from "../fleet/start";
import { STOP_SETTLES_MS } from "../fleet/stop";
import { workThrough } from "./retries";
import { showsStopped, type Tracks } from "./tracks";

/** Sends each saved stop, start and reboot. */
export async function sendOrders(services: Uses<"signal" | "vast">, tracks: Tracks): Promise<void> {
  await followStops(services, tracks);
  const ordered = and(ne(instances.pendingOrder, "start_once_stopped"), isNotNull(instances.vastId));
  return workThrough<Rented>(services, ordered, 1, async (row) => {
    if (row.pendingOrder === "reboot") return sendReboot(services, row).then(() => [row]);
    const starting = row.pendingOrder === "start";
    try {
      await services.vast.setState(row.vastId, starting ? "running" : "stopped");
      await markOrderSent(services, row, row.pendingOrder === "restart" ? { pendingOrder: "start_once_stopped" } : {});
    } catch (error) {
      if (!isVastError(error)) throw error;
      if (!starting || !isVastError(error, "queued", "no_credit", "refused"))
        await retryLater(services, row, error.message);
      // Its worker has called, so an earlier try has worked.
      else if (!row.starting) await markOrderSent(services, row);
      else if (error.kind === "queued") await markOrderSent(services, row, { starting: "queued" });
      else await cancelStart(services, row, error);
    }
    return [row];
  });
}

/** Unlike a stop or start, it is not repeated when it may have happened. */
async function sendReboot(services: Uses<"vast">, row: Rented): Promise<void> {
  // It has been told to drain since.
  if (!row.interruption) return endInterruption(services.db, row.id);
  try {
    await services.vast.reboot(row.vastId);
  } catch (error) {
    if (isVastError(error, "refused", "queued", "no_credit", "no_such_instance")) {
      return exclusively(services, async (locked) => {
        await endInterruption(locked.db, row.id);
        await appendEvent(locked, MONITOR, {
          type: "note",
          instanceId: row.id,
          reason: `Not rebooted: ${error.message}`,
        });
      });
    }
    if (!isVastError(error)) throw error;
    if (error.kind !== "unclear") return void (await retryLater(services, row, error.message));
  }
  await markRebootSent(services, row.id);
}

/** Lets each waiting start go once Vast shows its stop, and repeats a stop that has not shown in time. */
async function followStops({ db }: Store, tracks: Tracks): Promise<void> {
  const waiting = eq(instances.pendingOrder, "start_once_stopped");
  for (const row of await findInstances(db, waiting)) {
    const { vastId, orderSentAt } = row;
    const track = vastId === null ? undefined : tracks.get(vastId);
    if (!track?.listing || !orderSentAt || track.seenAt < orderSentAt) continue;
    const hasShown = showsStopped(track.listing);
    if (!hasShown && msBetween(orderSentAt, track.seenAt) < STOP_SETTLES_MS) continue;
    await saveOrder(db, row, hasShown ? "start" : "restart");
  }
}

function cancelStart(services: Store, row: Instance, error: VastError): Promise<void> {
  return withInstance(services, row.id, async (locked, instance) => {
    if (instance.version === row.version)
      await abandonStart(locked, instance, `Start cancelled: ${discreetMessageOf(error)}`);
  });
}
