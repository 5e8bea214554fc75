import { lastKnownCredit } from "../../core/fleet/account";
import { commitments } from "../../core/fleet/commitments";
import type { Uses } from "../../core/fleet/services";
import { listUnmanaged } from "../../core/fleet/unmanaged";
import { DAY, HOUR } from "../../lib/clock";
import { sum } from "../../lib/sum";
import { readSettings, type Scope, withinScope } from "../../store";
import { instances } from "../../store/schema";
import { spentToday } from "./ledger";
import { reconciliation } from "./reconcile";

/** Today's spend, and where the present rate of spending leads. A limited scope learns nothing of the account. */
export async function costOutlook(services: Uses<"installationId">, scope: Scope = null) {
  const { dph } = await commitments(services, {}, withinScope(instances.workload, scope));
  const today = await spentToday(services, scope);
  const hoursToMidnight = (DAY - (services.clock.now().getTime() % DAY)) / HOUR;
  const account = scope === null ? await accountOutlook(services, dph) : UNTOLD;
  return { dph, today, byMidnight: today + dph * hoursToMidnight, ...account };
}

const UNRECONCILED = { at: null, error: null };
const UNTOLD = {
  ...{ unmanagedDph: null, dailyBudget: null, credit: null, creditHours: null, lowCreditHours: null },
  reconciliation: UNRECONCILED,
};

async function accountOutlook(services: Uses<"installationId">, dph: number) {
  const { db } = services;
  const unmanagedDph = sum(await listUnmanaged(services), (rental) => rental.billedDph);
  const credit = await lastKnownCredit(db);
  const { dailyBudget, lowCreditHours } = await readSettings(db);
  return {
    unmanagedDph,
    dailyBudget,
    credit,
    // Unmanaged rentals draw on the same credit.
    creditHours: credit === null || dph + unmanagedDph === 0 ? null : Math.max(0, credit) / (dph + unmanagedDph),
    lowCreditHours,
    reconciliation: (await reconciliation.read(db)) ?? UNRECONCILED,
  };
}
