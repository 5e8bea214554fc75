import { inArray, sql } from "drizzle-orm";
import { batched } from "../db/batching";
import type { Db } from "../db/database";
import { LOCK_EVENT_LOG } from "../events/append";
import { type Instance, instances } from "../schema";

// Every report starts with this query, and building it takes longer than running it.
const prepare = (db: Db) =>
  db
    .select()
    .from(instances)
    .where(sql`${instances.tokenHash} = any(string_to_array(${sql.placeholder("hashes")}, ','))`)
    .prepare("instances_by_token");
const lookUps = new WeakMap<Db, ReturnType<typeof prepare>>();

/** The instance that a worker's token names, by the token's hash. */
export const instanceOfToken = batched(async (db, hashes: string[]): Promise<(Instance | undefined)[]> => {
  const lookUp = lookUps.get(db) ?? prepare(db);
  lookUps.set(db, lookUp);
  const found = await lookUp.execute({ hashes: hashes.join() });

  const firstUses = found.filter((instance) => !instance.tokenUsed).map((instance) => instance.id);
  if (firstUses.length > 0) {
    await db
      .update(instances)
      .set({ tokenUsed: true })
      .where(sql`${LOCK_EVENT_LOG} and ${inArray(instances.id, firstUses)}`);
  }
  const byHash = new Map(found.map((instance) => [instance.tokenHash, instance]));
  return hashes.map((hash) => byHash.get(hash));
});
