import type { Namespace } from "socket.io";
import { CHANGES_CHANNEL, type Subject } from "../../store";
import type { Serve } from "../http/handlers";

/** Each message has every dashboard read again, and tasks change hundreds of times a second. */
const QUIET_MS = 500;
const LIMITED = "limited";
/** The subjects of which a limited token can read a part. */
const SCOPED: string[] = ["costs", "scaler", "tasks"] satisfies Subject[];

/** Passes announced changes on to the sockets, so that no page has to poll. */
export const liveChanges: Serve = async ({ database }) => {
  let everyone: Namespace | undefined;
  /** The subjects that were sent just now, and whether each has changed again since. */
  const resting = new Map<string, boolean>();

  function pass(subject: string): void {
    if (resting.has(subject)) return void resting.set(subject, true);
    everyone?.except(SCOPED.includes(subject) ? [] : LIMITED).emit("changed", subject);
    resting.set(subject, false);
    setTimeout(() => {
      const hasChanged = resting.get(subject);
      resting.delete(subject);
      if (hasChanged) pass(subject);
    }, QUIET_MS).unref();
  }

  await database.listen(CHANGES_CHANNEL, pass);
  return {
    scopesSockets: true,
    onSocket(socket, { scope }) {
      everyone = socket.nsp;
      if (scope) void socket.join(LIMITED);
    },
  };
};
