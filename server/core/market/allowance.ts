import { eq, sql } from "drizzle-orm";
import { DAY, MINUTE, msBetween } from "../../lib/clock";
import { dayOf } from "../../lib/days";
import { Refusal } from "../../lib/errors";
import { type Condition, only, type Store, syncConditions } from "../../store";
import { searchDays } from "../../store/schema";
import type { Pricing, VastClient } from "../../vast/client";
import { isVastError } from "../../vast/errors";
import type { Ask } from "../../vast/narrow";

/** How far into the day's rows each purpose may reach. What a lost worker's replacement needs is kept for last. */
const SHARES = { bargains: 0.5, people: 0.85, replacements: 0.95, quotes: 1 };
export type Purpose = keyof typeof SHARES;

/** That a refusal lasts until midnight is only hearsay, so Vast is asked again now and then. */
const ASK_AGAIN_MS = 10 * MINUTE;

export interface Allowance {
  rowsUsed: number;
  rowsLimit: number;
  resetsAt: string;
  /** While it is `low`, the rest is kept for the scaler and for quotes. */
  state: "ok" | "low" | "spent";
}

export class RowsSpent extends Refusal {
  constructor(now: Date) {
    super("TOO_MANY_REQUESTS", `Vast's search rows for today are spent, until ${resetInWords(now)}`);
  }
}

const resetAfter = (now: Date) => new Date((Math.floor(now.getTime() / DAY) + 1) * DAY);
const resetInWords = (now: Date) => `00:00 UTC on ${dayOf(resetAfter(now))}`;
export const reachOf = (purpose: Purpose, rowsLimit: number) => Math.ceil(SHARES[purpose] * rowsLimit);

export async function readAllowance({ db, clock }: Store, rowsLimit: number): Promise<Allowance> {
  const now = clock.now();
  const [today] = await db
    .select()
    .from(searchDays)
    .where(eq(searchDays.day, dayOf(now)));
  const rowsUsed = today ? today.rows : 0;
  const low = rowsUsed >= reachOf("people", rowsLimit);
  const state = today?.refusedAt || rowsUsed >= rowsLimit ? "spent" : low ? "low" : "ok";
  return { rowsUsed, rowsLimit, resetsAt: resetAfter(now).toISOString(), state };
}

export async function announceAllowance(store: Store, rowsLimit: number): Promise<void> {
  const { state } = await readAllowance(store, rowsLimit);
  const until = `until ${resetInWords(store.clock.now())}`;
  const message =
    state === "spent"
      ? `Vast's search rows are spent ${until}. Offers seen in the last day can still be rented, and the monitor goes on.`
      : `The last of Vast's search rows are kept for the scaler and for quotes, so searches show stored offers ${until}.`;
  const wanted: Condition[] = state === "ok" ? [] : [{ kind: "search_quota", message }];
  await syncConditions(store, ["search_quota"], wanted);
}

/** Takes up to `wanted` rows from the day's count before the call, so that replicas cannot overdraw it together. */
function book({ db }: Store, now: Date, wanted: number, reach: number): Promise<number> {
  const day = dayOf(now);
  return db.transaction(async (tx) => {
    const locked = tx.insert(searchDays).values({ day, rows: 0 });
    const { rows, refusedAt } = only(
      await locked.onConflictDoUpdate({ target: searchDays.day, set: { day } }).returning(),
    );
    if (refusedAt && msBetween(refusedAt, now) < ASK_AGAIN_MS) return 0;
    const granted = Math.max(0, Math.min(wanted, reach - rows));
    await tx
      .update(searchDays)
      .set({ rows: rows + granted })
      .where(eq(searchDays.day, day));
    return granted;
  });
}

/** The one way to Vast's search. It throws `RowsSpent` at once when the purpose has had its share. */
export function rationedSearch(vast: VastClient, store: Store, rowsLimit: number) {
  return (pricing: Pricing, purpose: Purpose): Ask =>
    async (query, limit) => {
      const now = store.clock.now();
      const granted = await book(store, now, limit, reachOf(purpose, rowsLimit));
      if (granted === 0) throw new RowsSpent(now);
      let returned = 0;
      let refusedAt: Date | null | undefined;
      try {
        const rows = await vast.search(query, pricing, granted);
        [returned, refusedAt] = [rows.length, null];
        // Cut off short of `limit`, it would pass for a whole reply.
        if (granted < limit && returned >= granted) throw new RowsSpent(now);
        return rows;
      } catch (error) {
        if (!isVastError(error, "search_quota")) throw error;
        refusedAt = store.clock.now();
        throw new RowsSpent(now);
      } finally {
        await store.db
          .update(searchDays)
          .set({ rows: sql`${searchDays.rows} + ${returned - granted}`, refusedAt })
          .where(eq(searchDays.day, dayOf(now)));
        await announceAllowance(store, rowsLimit);
      }
    };
}
