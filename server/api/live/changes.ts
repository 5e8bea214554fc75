import type { Namespace } from "socket.io";
import type { Feature } from "../../features/feature";
import { CHANGES_CHANNEL } from "../../store/events/changes";

/** Passes announced changes on to the sockets, so that no page has to poll. */
export const liveChanges: Feature = async ({ database }) => {
  let everyone: Namespace | undefined;
  await database.listen(CHANGES_CHANNEL, (subject) => everyone?.emit("changed", subject));
  return {
    onSocket(socket) {
      everyone = socket.nsp;
    },
  };
};
