import { later, msBetween, SECOND } from "../../lib/clock";
import { defineRecord, exclusively, readSettings, type Store } from "../../store";
import { extendDeadlines, restartIdleClocks } from "../../store/instances";

const SHORTEST_STALL_MS = 30 * SECOND;

/** The last moment at which a monitor was up and could see. */
export const lastWatch = defineRecord<{ at: string }>("lastWatch");

/** A gap between two judgements that is longer than this means that the manager was not working. */
export const stallMsAt = (tickMs: number) => Math.max(SHORTEST_STALL_MS, 3 * tickMs);

/** Moves deadlines on by the time that the manager was down, frozen or blind. Call it before each judgement. */
export function createDowntimeKeeper(store: Store, tickMs: number) {
  const stallMs = stallMsAt(tickMs);
  let lastPassAt: Date | null = null;
  let blindSince: Date | null = null;

  return async function forgiveDowntime(watching: boolean): Promise<void> {
    const now = store.clock.now();
    if (!watching) {
      blindSince ??= now;
      return;
    }
    const wasAway = !lastPassAt || msBetween(lastPassAt, blindSince ?? now) > stallMs;
    // With no record, no monitor has seen the fleet yet, so every deadline starts over.
    const since = wasAway ? new Date((await lastWatch.read(store.db))?.at ?? 0) : blindSince;
    if (since && since < now) await forgive(store, since, now, wasAway, msBetween(since, now) > stallMs);
    else await lastWatch.write(store.db, { at: now.toISOString() });
    lastPassAt = now;
    blindSince = null;
  };
}

function forgive(store: Store, since: Date, now: Date, wasAway: boolean, wasLong: boolean): Promise<void> {
  return exclusively(store, async ({ db }) => {
    const { graceSeconds } = await readSettings(db);
    const reconnectMs = wasAway || wasLong ? Math.min(msBetween(since, now), graceSeconds * SECOND) : 0;
    await extendDeadlines(db, since, now, later(now, reconnectMs));
    if (wasLong) await restartIdleClocks(db, now);
    await lastWatch.write(db, { at: now.toISOString() });
  });
}
