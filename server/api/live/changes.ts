import type { Namespace } from "socket.io";
import { CHANGES_CHANNEL } from "../../store";
import type { Serve } from "../http/handlers";

/** Passes announced changes on to the sockets, so that no page has to poll. */
export const liveChanges: Serve = async ({ database }) => {
  let everyone: Namespace | undefined;
  await database.listen(CHANGES_CHANNEL, (subject) => everyone?.emit("changed", subject));
  return {
    onSocket(socket) {
      everyone = socket.nsp;
    },
  };
};
