import { type Db, notify } from "../db/database";

export const CHANGES_CHANNEL = "changes";

/** Figures that move without an event: money accrues, plans are remade, the agent writes, alerts go out, tasks run. */
export type Subject = "costs" | "scaler" | "agent" | "alerts" | "tasks";

/** Tells the dashboards on every replica to read `subject` again. Unlike an event, it is not stored. */
export function announceChange(db: Db, subject: Subject): Promise<void> {
  return notify(db, CHANGES_CHANNEL, subject);
}
