import { sql } from "drizzle-orm";
import type { Turns } from "../vast/pacing";
import { type Db, only } from "./db/database";
import { vastSlots } from "./schema";

/** Turns are booked in the database, so that all replicas together keep Vast's limits. */
export const sharedTurns = (db: Db): Turns => ({
  async book(endpoint, notBefore, gapMs) {
    const nextAt = sql`greatest(${vastSlots.nextAt}, ${notBefore}) + ${gapMs}`;
    const rows = await db
      .insert(vastSlots)
      .values({ endpoint, nextAt: notBefore + gapMs })
      .onConflictDoUpdate({ target: vastSlots.endpoint, set: { nextAt } })
      .returning();
    return only(rows).nextAt - gapMs;
  },
});
