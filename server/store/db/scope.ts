import { eq, inArray, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { tokens } from "../schema";
import { type Scope, withRenamed } from "../shapes/scope";
import type { Db } from "./database";

/** No condition at all for the whole fleet. */
export function withinScope(workload: SQLWrapper, scope: Scope = null): SQL | undefined {
  return scope === null ? undefined : inArray(workload, [...scope]);
}

/** Tokens follow a rename. They lose a deleted workload, since the next one of that name may be someone else's. */
export async function renameInScopes(db: Db, from: string, to: string | null): Promise<void> {
  const holders = await db.select().from(tokens).where(sql`${tokens.workloads} @> to_jsonb(${from}::text)`);
  for (const { id, workloads } of holders) {
    await db
      .update(tokens)
      .set({ workloads: withRenamed(workloads ?? [], from, to) })
      .where(eq(tokens.id, id));
  }
}
