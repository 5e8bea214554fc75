import { MINUTE, msBetween } from "../../lib/clock";
import { groupBy } from "../../lib/group-by";
import { sum } from "../../lib/sum";
import { perHour, plural } from "../../lib/text";
import { type Condition, type Store, syncConditions } from "../../store";
import type { Settings } from "../../store/shapes/settings";
import { billedDph } from "../fleet/billing";
import { budgetBlock, dailyBudget } from "../fleet/budgets";
import type { Commitments } from "../fleet/commitments";
import { capRefusal, PRICE_TOLERANCE } from "../fleet/money-gate";
import type { Uses } from "../fleet/services";
import type { Watched } from "./findings";

const CAP_REFUSAL_SHOWN_MS = 10 * MINUTE;

/** Raises and clears what says that a cap or the daily budget is reached, or passed. `rows` are the live ones. */
export async function announceCaps(
  store: Uses<"hooks">,
  rows: Watched[],
  settings: Settings,
  fleet: Commitments,
): Promise<void> {
  const spent = budgetBlock(await dailyBudget(store));
  const byWorkload = groupBy(rows, (row) => row.workload);
  await syncConditions(
    store,
    ["cap_reached", "over_limit"],
    [
      ...(spent ? [{ kind: "cap_reached", topic: "budget", message: `${spent}.` } as const] : []),
      ...(await capReached(store, settings, fleet)),
      ...overLimit(rows, settings),
      ...(await store.hooks.workloadCaps(store)).flatMap((caps) =>
        overLimit(byWorkload.get(caps.workload) ?? [], caps),
      ),
    ],
  );
}

async function capReached(
  store: Store,
  { maxDph, maxInstances }: Settings,
  { count }: Commitments,
): Promise<Condition[]> {
  if (count > 0 && count >= maxInstances) {
    return [{ kind: "cap_reached", message: `The instance cap of ${maxInstances} is reached.` }];
  }
  const refusal = await capRefusal.read(store.db);
  const stands =
    refusal?.maxDph === maxDph &&
    refusal.maxInstances === maxInstances &&
    msBetween(new Date(refusal.at), store.clock.now()) < CAP_REFUSAL_SHOWN_MS;
  return stands ? [{ kind: "cap_reached", message: `A rental was refused. ${refusal.message}.` }] : [];
}

function overLimit(
  rows: Watched[],
  { workload, maxDph, maxInstances }: { workload?: string; maxDph: number | null; maxInstances: number | null },
): Condition[] {
  const dph = sum(rows, billedDph);
  const bound = workload ? "limit" : "cap";
  const excesses = [
    maxDph !== null &&
      dph > maxDph + PRICE_TOLERANCE &&
      `bills ${perHour(dph)}, above its ${bound} of ${perHour(maxDph)}`,
    maxInstances !== null &&
      rows.length > maxInstances &&
      `has ${plural(rows.length, "instance")}, above its ${bound} of ${maxInstances}`,
  ].filter(Boolean);
  if (excesses.length === 0) return [];
  const message = `${workload ?? "The fleet"} ${excesses.join(", and ")}. Nothing is removed for that: drain or kill some, or raise the ${bound}.`;
  return [{ kind: "over_limit", workload, message }];
}
