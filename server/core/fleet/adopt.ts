import { eq } from "drizzle-orm";
import { Refusal } from "../../lib/errors";
import { type Actor, type Db, exclusively, type Store } from "../../store";
import { admit, columnsFrom, findInstance, identify, type Newcomer, setTerms } from "../../store/instances";
import { type Instance, instances, unmanaged, type Workload } from "../../store/schema";
import { NO_LIMITS } from "../../store/shapes/limits";
import { isDown, type VastInstance } from "../../vast/types";
import { getWorkload, termsOf } from "../workloads/workloads";
import { budgetBlock, workloadBudget } from "./budgets";
import { labelledBy } from "./labels";
import { letGoRecord } from "./let-go";
import { who } from "./orders";
import type { Uses } from "./services";

/** A row must have a price. Should a listing lack it, the next one that has it puts it right. */
const UNTIL_LISTED = { dphTotal: 0, dphStorage: 0 };

/** Gives a rental that Vast lists a row of its own. It passes no cap, since it bills either way. */
export function takeOver(
  store: Store,
  actor: Actor,
  listing: VastInstance,
  how: { workload?: Workload; reason: string; values: Pick<Newcomer, "origin" | "state"> & Partial<Newcomer> },
): Promise<Instance> {
  return exclusively(store, async (locked) => {
    if (actor.kind === "worker" && (await letGoRecord.read(locked.db))?.vastIds.includes(listing.id)) {
      throw new Refusal("FORBIDDEN", `Vast instance ${listing.id} was let go, so only an operator can adopt it`);
    }
    await locked.db.delete(unmanaged).where(eq(unmanaged.vastId, listing.id));
    const listed = { ...UNTIL_LISTED, ...columnsFrom(listing) };
    const values: Newcomer = {
      vastId: listing.id,
      workload: how.workload?.name,
      ...termsOf(how.workload),
      revision: how.values.origin === "adopted" ? null : how.workload?.revision,
      firstListedAt: locked.clock.now(),
      ...listed,
      bid: listing.isBid ? listed.dphTotal - listed.dphStorage : null,
      ...how.values,
    };
    return admit(locked, actor, values, how.reason);
  });
}

/** For an instance that was adopted with no workload, and turns out to have one. */
export async function joinWorkload(db: Db, id: number, workload: Workload): Promise<void> {
  await identify(db, id, { workload: workload.name });
  await setTerms(db, workload.name, termsOf(workload));
}

/** Repeating it returns the same instance. */
export async function adopt(
  services: Uses<"hooks" | "installationId">,
  actor: Actor,
  request: { vastId: number; workload?: string; disposable?: boolean },
) {
  const { vastId, disposable = false } = request;
  const workload = request.workload === undefined ? undefined : await getWorkload(services.db, request.workload);
  return exclusively(services, async (locked) => {
    const managed = await findInstance(locked.db, eq(instances.vastId, vastId));
    if (managed?.state === "killed") throw new Refusal("CONFLICT", `Vast instance ${vastId} has been killed`);
    if (managed) return managed;

    const [found] = await locked.db.select().from(unmanaged).where(eq(unmanaged.vastId, vastId));
    if (!found) throw new Refusal("NOT_FOUND", `Vast's last listing shows no instance ${vastId} on this account`);
    const overBudget = disposable && budgetBlock(await workloadBudget(locked, workload));
    if (overBudget) throw new Refusal("PRECONDITION_FAILED", `Adopting would end it. ${overBudget}`);
    const { listing } = found;
    // One of ours whose row was lost still holds its token, so its reports can go on.
    const ours = labelledBy(services.installationId, listing.label) === "ours";
    const tokenFree = !(await findInstance(locked.db, eq(instances.tokenHash, listing.tokenHash ?? "")));
    return takeOver(locked, actor, listing, {
      workload,
      reason: `Adopted by ${who(actor)}. ${disposable ? "The manager may destroy it" : "Only an order destroys it"}`,
      values: {
        origin: "adopted",
        disposable,
        ...(!disposable && { limits: NO_LIMITS }),
        // As `running`, one that is down would be killed for it, and adopting kills nothing.
        state: isDown(listing.status) || listing.intendedStatus === "stopped" ? "stopped" : "running",
        tokenHash: ours && tokenFree ? listing.tokenHash : null,
      },
    });
  });
}
