import { max } from "drizzle-orm";
import { only, type Store } from "../../store";
import { agentMessages, demand, scalers, suggestions } from "../../store/schema";
import { agentState } from "./agent/conversation";

/** After a restore, nothing that was waiting when the backup was made may still be acted on. */
export async function disarmAutopilot({ db }: Store): Promise<void> {
  await db.delete(suggestions);
  await db.update(scalers).set({ report: null });
  await db.update(demand).set({ reportedAt: null, idleSince: null });
  const state = await agentState.read(db);
  const { id } = only(await db.select({ id: max(agentMessages.id) }).from(agentMessages));
  if (state)
    await agentState.write(db, { ...state, answeredThrough: id ?? 0, thinking: false, failures: 0, error: null });
}
