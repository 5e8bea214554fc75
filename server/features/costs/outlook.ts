import { lastKnownCredit } from "../../core/fleet/account";
import { commitments } from "../../core/fleet/commitments";
import type { Uses } from "../../core/fleet/services";
import { listUnmanaged } from "../../core/fleet/unmanaged";
import { DAY, HOUR } from "../../lib/clock";
import { sum } from "../../lib/sum";
import { readSettings } from "../../store";
import { spentToday } from "./ledger";
import { reconciliation } from "./reconcile";

/** Today's spend, and where the present rate of spending leads. */
export async function costOutlook(services: Uses<"installationId">) {
  const { db, clock } = services;
  const { dph } = await commitments(services);
  const unmanagedDph = sum(await listUnmanaged(services), (rental) => rental.billedDph);
  const credit = await lastKnownCredit(db);
  const today = await spentToday(services);
  const { dailyBudget, lowCreditHours } = await readSettings(db);
  const hoursToMidnight = (DAY - (clock.now().getTime() % DAY)) / HOUR;
  return {
    dph,
    unmanagedDph,
    today,
    byMidnight: today + dph * hoursToMidnight,
    dailyBudget,
    credit,
    // Unmanaged rentals draw on the same credit.
    creditHours: credit === null || dph + unmanagedDph === 0 ? null : Math.max(0, credit) / (dph + unmanagedDph),
    lowCreditHours,
    reconciliation: (await reconciliation.read(db)) ?? { at: null, error: null },
  };
}
