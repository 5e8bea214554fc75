import { readSettings, type Store } from "../../store";
import { spentToday } from "./ledger";

/** Why the daily budget allows no more rentals or starts today, or null if it does. */
export async function budgetBlock(store: Store): Promise<string | null> {
  const { dailyBudget } = await readSettings(store.db);
  if (dailyBudget === null || (await spentToday(store)) < dailyBudget) return null;
  return `The dailyBudget of $${dailyBudget.toFixed(2)} is spent, so nothing is rented or started until midnight UTC`;
}
