import { eq, inArray } from "drizzle-orm";
import { inventoryRecord } from "../../core/fleet/account";
import { HOUR, later } from "../../lib/clock";
import { plural } from "../../lib/text";
import type { Store } from "../../store";
import {
  appendEvent,
  latestSeq,
  prunedThrough,
  raiseCondition,
  readSettings,
  SYSTEM,
  updateSettings,
} from "../../store";
import { forgetAddresses, markAllSent, reprieveLimited } from "../../store/instances";
import { conditions, execs, passes, records, tasks, unmanaged } from "../../store/schema";
import { skipWaitingAlerts } from "../alerts/channels";
import { disarmAutopilot } from "../autopilot/disarm";
import { pauseAllRollouts } from "../rollouts/orders";
import { beginReview } from "./review";

/**
 * Takes out of freshly restored data whatever would act by itself. Each of those intents may have been carried out,
 * or reversed, after the backup was made. Returns notes for the operator.
 */
export async function disarm(store: Store, backedUpAt: Date): Promise<string[]> {
  const { db, clock } = store;
  const reason = `Restored from a backup of ${backedUpAt.toISOString()}`;
  await appendEvent(store, SYSTEM, { type: "restore", reason });
  // A client with an older cursor may hold events that this log lacks, so it must reload.
  await prunedThrough.write(db, { seq: await latestSeq(db) });

  const notes = await disarmOrders(store);
  if ((await readSettings(db)).reapUnregistered) {
    await updateSettings(store, SYSTEM, { reapUnregistered: false });
    notes.push(
      "The setting to destroy unregistered rentals is now off: it would destroy rentals that were adopted after the backup.",
    );
  }
  if ((await reprieveLimited(db, later(clock.now(), HOUR))).length > 0) {
    notes.push("No limit or budget ends a rental for an hour: raise again any that were raised since the backup.");
  }
  const paused = await pauseAllRollouts(store, SYSTEM);
  if (paused > 0) notes.push(`${plural(paused, "rollout")} paused: resume any that you still want.`);
  const unfinished = await db.$count(tasks, inArray(tasks.state, ["queued", "running"]));
  if (unfinished > 0) {
    notes.push(
      `${plural(unfinished, "task")} will run, being unfinished in the backup: cancel any that are done by now.`,
    );
  }
  await db.update(execs).set({ command: null });
  await db.delete(records).where(eq(records.key, inventoryRecord.key));
  await db.delete(unmanaged);
  await forgetAddresses(db);
  await disarmAutopilot(store);
  await db.update(conditions).set({ announcedAt: clock.now() });
  await db.delete(passes);
  notes.push("Browsers must sign in again. Tokens are as they were in the backup: revoke again any revoked since.");

  await skipWaitingAlerts(store);
  await beginReview(store);
  const message = `${reason}. Nothing is rented, started, stopped or destroyed until Vast's list has been read.`;
  await raiseCondition(store, { kind: "restored", message });
  return notes;
}

async function disarmOrders(store: Store): Promise<string[]> {
  const { deploys, orders, teardowns } = await markAllSent(store);
  const note = (rows: unknown[], noun: string, fate: string) =>
    rows.length > 0 ? [`${plural(rows.length, noun)} ${fate}.`] : [];
  return [
    ...note(deploys, "unsent deploy", "will be looked up at Vast, and not sent"),
    ...note(orders, "unsent order", "to stop or start will not be sent"),
    ...note(teardowns, "pending teardown", "will be finished if Vast still has the instance"),
  ];
}
