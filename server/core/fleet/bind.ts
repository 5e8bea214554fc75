import { eq } from "drizzle-orm";
import { MONITOR, type Store } from "../../store";
import { findInstance, markCreateAnswered, reopenTeardown, saveVastId, transition } from "../../store/instances";
import { instances, unmanaged } from "../../store/schema";
import { kill } from "./kill";
import { withInstance } from "./orders";

/** Gives a row its Vast id, learned from the create's reply or from a listing. The first id that it gets stands. */
export function bind(store: Store, id: number, found: { vastId: number; tokenHash?: string | null }): Promise<void> {
  const { vastId } = found;
  return withInstance(store, id, async (locked, instance) => {
    if (instance.vastId !== null) return;
    const owner = await findInstance(locked.db, eq(instances.vastId, vastId));
    if (owner) {
      const reason = `Its rental is managed as instance ${owner.id}`;
      if (instance.state === "killed") return;
      await kill(locked, instance, { actor: MONITOR, code: "not_rented", reason, nothingRented: true });
      return;
    }

    await locked.db.delete(unmanaged).where(eq(unmanaged.vastId, vastId));
    await saveVastId(locked.db, id, vastId);
    // A row restored from a backup may predate its own create, and so lack the token's hash.
    await markCreateAnswered(locked.db, id, instance.tokenHash ?? found.tokenHash);
    if (instance.state === "requested") {
      await transition(locked, instance, {
        to: "loading",
        actor: MONITOR,
        reason: `Rented as Vast instance ${vastId}`,
      });
    } else if (instance.teardown === "confirmed") await reopenTeardown(locked, id, vastId);
  });
}
