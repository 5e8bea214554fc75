import type { Server, Socket } from "socket.io";
import type { Uses } from "../../core/fleet/services";
import { prunedThrough, readEvents } from "../../store";

const ROOM = "events";
const PAGE = 500;

/** Returns the function that starts a socket on the event log, after its cursor or from now. */
export function streamEvents(io: Server, { db, feed, log }: Uses<"feed" | "log">) {
  feed.subscribe((events) => io.to(ROOM).emit("events", events));

  /** Sends pages until the socket is level with the feed. Joining in that same instant leaves no gap and no repeat. */
  async function replay(socket: Socket, after: number): Promise<void> {
    // The client may come from a replica that was a moment ahead of this one.
    if (after > feed.seq) await feed.catchUp();
    let cursor = after;
    while (socket.connected && cursor !== feed.seq) {
      const page = await readEvents(db, { after: cursor, before: feed.seq + 1, limit: PAGE });
      const last = page.at(-1);
      // A cursor beyond the log's end is from before a restore.
      if (!last || cursor < ((await prunedThrough.read(db))?.seq ?? 0)) {
        socket.emit("reset", { seq: feed.seq });
        break;
      }
      await handOver(socket, () => socket.emit("events", page));
      cursor = last.seq;
    }
    if (socket.connected) void socket.join(ROOM);
  }

  return (socket: Socket, after = feed.seq): void => {
    replay(socket, after).catch((err) => {
      log.warn({ err }, "A replay failed; the client will reconnect");
      socket.conn.close();
    });
  };
}

/** Waits until the transport has taken the message, so that a long replay goes at the client's pace. */
function handOver(socket: Socket, send: () => void): Promise<void> {
  const { conn } = socket;
  return new Promise((resolve) => {
    if (!socket.connected) return resolve();
    const done = () => {
      conn.off("drain", done).off("close", done);
      resolve();
    };
    conn.on("drain", done).on("close", done);
    send();
  });
}
