import type { Server, Socket } from "socket.io";
import type { Uses } from "../../core/fleet/services";
import { singleFlight } from "../../lib/single-flight";
import { type FleetEvent, isInScope, prunedThrough, readEvents } from "../../store";
import type { Person } from "../auth/callers";

const ROOM = "events";
const PAGE = 500;

/** Returns the function that starts a socket on the event log, after its cursor or from now. */
export function streamEvents(io: Server, { db, feed, log }: Uses<"feed" | "log">) {
  feed.subscribe((events) => io.to(ROOM).emit("events", events));

  const isPruned = async (cursor: number) => cursor < ((await prunedThrough.read(db))?.seq ?? 0);

  /** Sends pages until the socket is level with the feed. Joining in that same instant leaves no gap and no repeat. */
  async function replay(socket: Socket, after: number): Promise<void> {
    // The client may come from a replica that was a moment ahead of this one.
    if (after > feed.seq) await feed.catchUp();
    let cursor = after;
    while (socket.connected && cursor !== feed.seq) {
      const page = await readEvents(db, { after: cursor, before: feed.seq + 1, limit: PAGE });
      const last = page.at(-1);
      // A cursor beyond the log's end is from before a restore.
      if (!last || (await isPruned(cursor))) {
        socket.emit("reset", { seq: feed.seq });
        break;
      }
      await handOver(socket, () => socket.emit("events", page));
      cursor = last.seq;
    }
    if (socket.connected) void socket.join(ROOM);
  }

  /** A limited reader stays out of the room. It reads the log for itself, through the filter of `events.list`. */
  function followWithinScope(socket: Socket, reader: Person, after: number, fail: (err: unknown) => void): void {
    let cursor = after;
    let isPlaced = false;
    const follower = singleFlight(async () => {
      if (!isPlaced) {
        if (cursor > feed.seq) await feed.catchUp();
        if (cursor > feed.seq || (await isPruned(cursor))) {
          cursor = feed.seq;
          socket.emit("reset", { seq: cursor });
        }
        isPlaced = true;
      }
      while (socket.connected && cursor < feed.seq) {
        const through = feed.seq;
        const page = await readEvents(db, { after: cursor, before: through + 1, limit: PAGE, reader });
        if (page.length > 0) await handOver(socket, () => socket.emit("events", page));
        cursor = page[PAGE - 1]?.seq ?? through;
      }
    }, fail);
    const unsubscribe = feed.subscribe((events) => {
      if (events.some((event) => mayConcern(reader, event))) void follower.run();
    });
    socket.on("disconnect", unsubscribe);
    void follower.run();
  }

  return (socket: Socket, person: Person, after = feed.seq): void => {
    function fail(err: unknown) {
      log.warn({ err }, "A replay failed; the client will reconnect");
      socket.conn.close();
    }
    if (person.scope) followWithinScope(socket, person, after, fail);
    else replay(socket, after).catch(fail);
  };
}

/** Spares a query for what is plainly another's. */
function mayConcern({ scope }: Person, event: FleetEvent): boolean {
  const workload = "workload" in event ? event.workload : undefined;
  return workload === undefined || isInScope(scope, workload);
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
