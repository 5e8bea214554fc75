import type { Namespace } from "socket.io";
import { CHANGES_CHANNEL } from "../events/changes";
import type { Feature } from "../feature";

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
