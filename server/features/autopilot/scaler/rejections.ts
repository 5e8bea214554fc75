import { and, eq, gte } from "drizzle-orm";
import { HOUR, later } from "../../../lib/clock";
import type { Store } from "../../../store";
import { suggestions } from "../../../store/schema";
import type { Action } from "../../../store/shapes/plans";

/** How long a rejection is respected, and how long the agent's suggestion waits for an answer. */
export const SUGGESTION_LIFE_MS = HOUR;

/** Two actions with one key are the same decision, even if Vast has renumbered the offer. */
export function keyOf(action: Action): string {
  return `${action.kind} ${"machineId" in action ? action.machineId : action.instanceId}`;
}

/** What an operator has lately said no to. It holds in every mode. */
export async function rejectedActions({ db, clock }: Store, workload: string): Promise<Action[]> {
  const lately = gte(suggestions.at, later(clock.now(), -SUGGESTION_LIFE_MS));
  const rows = await db
    .select({ action: suggestions.action })
    .from(suggestions)
    .where(and(eq(suggestions.workload, workload), eq(suggestions.status, "rejected"), lately));
  return rows.map(({ action }) => action);
}
