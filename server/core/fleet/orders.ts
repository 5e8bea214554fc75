import { eq } from "drizzle-orm";
import { Refusal } from "../../lib/errors";
import { type Actor, exclusively, type Store } from "../../store";
import { noSuchInstance } from "../../store/instances";
import { type Instance, instances } from "../../store/schema";

/** Runs `order` on the instance as it is under the lock, so that its transition cannot be outrun. */
export function withInstance<S extends Store, Result>(
  store: S,
  id: number,
  order: (locked: S, instance: Instance) => Promise<Result>,
): Promise<Result> {
  return exclusively(store, async (locked) => {
    // The row's own lock holds off heartbeats, which do not take the event log's.
    const [instance] = await locked.db.select().from(instances).where(eq(instances.id, id)).for("no key update");
    if (!instance) throw noSuchInstance(id);
    return order(locked, instance);
  });
}

export function who(actor: Actor): string {
  if (actor.kind === "operator") return actor.name;
  return actor.kind === "agent" && actor.name ? `the agent ${actor.name}` : `the ${actor.kind}`;
}

export function wrongState(instance: Instance, verb: string): Refusal {
  return new Refusal("CONFLICT", `Instance ${instance.id} is ${instance.state}, so it cannot be ${verb}`);
}
