import type { Db } from "./db/database";
import { defineRecord } from "./db/records";
import { appendEvent, exclusively, type Store } from "./events/append";
import type { Actor } from "./shapes/events";
import { DEFAULT_SETTINGS, type Settings } from "./shapes/settings";

const stored = defineRecord<Partial<Settings>>("settings");

export async function readSettings(db: Db): Promise<Settings> {
  return { ...DEFAULT_SETTINGS, ...(await stored.read(db)) };
}

export function updateSettings(store: Store, actor: Actor, changes: Partial<Settings>): Promise<Settings> {
  return exclusively(store, async (locked) => {
    const before = await readSettings(locked.db);
    const after = { ...before, ...changes };
    const changed = (Object.keys(changes) as (keyof Settings)[]).filter((name) => after[name] !== before[name]);
    if (changed.length === 0) return before;
    await stored.write(locked.db, after);
    const reason = changed.map((name) => `${name}: ${before[name] ?? "none"} → ${after[name] ?? "none"}`).join(", ");
    await appendEvent(locked, actor, { type: "settings", changed, reason });
    return after;
  });
}
