import { createHash } from "node:crypto";
import { sql } from "drizzle-orm";
import { type Actor, appendEvent, type Db, exclusively, only, type Store } from "../../../store";
import { cuzkStatuses } from "../../../store/schema";
import { saveReport } from "./statuses";

export class HostKeyChanged extends Error {}

/** Pins the first key that an instance shows, and throws on any other. */
export async function requirePinnedKey(db: Db, instanceId: number, key: Buffer): Promise<void> {
  // As `ssh-keygen -l` prints it.
  const shown = `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
  const { pinned } = only(
    await db
      .insert(cuzkStatuses)
      .values({ instanceId, hostKey: shown })
      .onConflictDoUpdate({
        target: cuzkStatuses.instanceId,
        set: { hostKey: sql`coalesce(${cuzkStatuses.hostKey}, ${shown})` },
      })
      .returning({ pinned: cuzkStatuses.hostKey }),
  );
  if (pinned !== shown) throw new HostKeyChanged(`The SSH host key has changed from ${pinned} to ${shown}`);
}

export function forgetHostKey(store: Store, actor: Actor, instanceId: number): Promise<void> {
  return exclusively(store, async (locked) => {
    await saveReport(locked.db, instanceId, { hostKey: null, error: null });
    await appendEvent(locked, actor, { type: "note", instanceId, reason: "Its pinned SSH host key was forgotten" });
  });
}
