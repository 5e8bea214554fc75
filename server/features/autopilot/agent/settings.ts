import type { Db } from "../../../store/db/database";
import { defineRecord } from "../../../store/db/records";
import { appendEvent, exclusively, type Store } from "../../../store/events/append";
import type { Actor } from "../../../store/shapes/events";
import type { AgentSettings } from "./schema";

const DEFAULTS: AgentSettings = { enabled: true, intervalMinutes: 30, maxSteps: 8, dailyTokens: 2_000_000 };
const stored = defineRecord<Partial<AgentSettings>>("agentSettings");

export async function readAgentSettings(db: Db): Promise<AgentSettings> {
  return { ...DEFAULTS, ...(await stored.read(db)) };
}

export function configureAgent(store: Store, actor: Actor, changes: Partial<AgentSettings>): Promise<AgentSettings> {
  return exclusively(store, async (locked) => {
    const before = await readAgentSettings(locked.db);
    const after = { ...before, ...changes };
    const changed = (Object.keys(changes) as (keyof AgentSettings)[]).filter((key) => after[key] !== before[key]);
    if (changed.length === 0) return before;
    await stored.write(locked.db, after);
    const reason = `Agent: ${changed.map((key) => `${key}: ${before[key]} → ${after[key]}`).join(", ")}`;
    await appendEvent(locked, actor, { type: "settings", changed: changed.map((key) => `agent.${key}`), reason });
    return after;
  });
}
