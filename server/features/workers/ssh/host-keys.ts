import { eq, sql } from "drizzle-orm";
import { type Actor, appendEvent, type Db, exclusively, only, type Store } from "../../../store";
import { cuzkStatuses } from "../../../store/schema";
import { connectSsh, HostKeyChanged, type SshConnection, type SshTarget } from "./connect";

const isOf = (instanceId: number) => eq(cuzkStatuses.instanceId, instanceId);

/** Pins the host key of an instance's first login. One that only answered may be another tenant of the port. */
export async function connectPinned(
  db: Db,
  instanceId: number,
  target: Omit<SshTarget, "pinned">,
  signal: AbortSignal,
): Promise<SshConnection> {
  const [known] = await db.select({ hostKey: cuzkStatuses.hostKey }).from(cuzkStatuses).where(isOf(instanceId));
  const connection = await connectSsh({ ...target, pinned: known?.hostKey ?? null }, signal);
  if (known?.hostKey) return connection;
  await pin(db, instanceId, connection.hostKey).catch((error) => {
    connection.end(error);
    throw error;
  });
  return connection;
}

async function pin(db: Db, instanceId: number, hostKey: string): Promise<void> {
  const { pinned } = only(
    await db
      .insert(cuzkStatuses)
      .values({ instanceId, hostKey })
      .onConflictDoUpdate({
        target: cuzkStatuses.instanceId,
        set: { hostKey: sql`coalesce(${cuzkStatuses.hostKey}, ${hostKey})` },
      })
      .returning({ pinned: cuzkStatuses.hostKey }),
  );
  if (pinned && pinned !== hostKey) throw new HostKeyChanged(pinned, hostKey);
}

export function forgetHostKey(store: Store, actor: Actor, instanceId: number): Promise<void> {
  return exclusively(store, async (locked) => {
    await locked.db.update(cuzkStatuses).set({ hostKey: null, error: null }).where(isOf(instanceId));
    await appendEvent(locked, actor, { type: "note", instanceId, reason: "Its pinned SSH host key was forgotten" });
  });
}
