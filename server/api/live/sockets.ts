import type { Server as HttpServer } from "node:http";
import { Server, type Socket } from "socket.io";
import { z } from "zod";
import type { Uses } from "../../core/fleet/services";
import { Refusal } from "../../lib/errors";
import { rateLimit } from "../../lib/rate-limit";
import { READERS } from "../../store/shapes/roles";
import { type Access, requireRole } from "../auth/access";
import type { Person } from "../auth/callers";
import { TokenExpired } from "../auth/expiry";
import type { Handlers } from "../http/handlers";
import { streamEvents } from "./event-stream";
import { watchGuests } from "./guests";
import { type ConnectRefusal, PING_MS } from "./protocol";

const MAX_MESSAGE_BYTES = 16 * 1024;
const MAX_SOCKETS_PER_TOKEN = 1_000;
/** A client this far behind is dropped. It loses nothing: it reconnects, and replays from its cursor. */
export const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;

const SIGN_IN_FIRST = "Sign in, or pass an operator's or viewer's token as auth.token";

const handshake = z.object({ token: z.string().max(1024).nullish(), after: z.coerce.number().int().min(0).nullish() });

export function serveSockets(
  httpServer: HttpServer,
  services: Uses<"feed" | "log">,
  access: Access,
  parts: Handlers[],
): { close(): void } {
  const { feed, log } = services;
  const io = new Server(httpServer, {
    serveClient: false,
    maxHttpBufferSize: MAX_MESSAGE_BYTES,
    connectTimeout: 10_000,
    pingInterval: PING_MS,
    // Long, so that a slow link can carry a large snapshot.
    pingTimeout: 40_000,
    // Worth it for a large fleet's snapshot on a phone, but not for each event. The threshold needs the second option.
    perMessageDeflate: { threshold: 128 * 1024, serverNoContextTakeover: true },
  });
  const messages = rateLimit("messages on this socket", 100, 10);
  const guests = watchGuests(services);
  const followEvents = streamEvents(io, services);
  const roomOf = (tokenId: number | null) => `token:${tokenId}`;

  async function admit(socket: Socket): Promise<{ person: Person; after: number | undefined }> {
    const auth = handshake.safeParse(socket.handshake.auth).data;
    if (!auth) throw new Refusal("BAD_REQUEST", "auth.token must be text, and auth.after an event's seq");
    const person = requireRole(await access.identify(socket.request, auth.token ?? undefined), READERS);
    await access.countCall(person);
    return { person, after: auth.after ?? undefined };
  }

  io.use(async (socket, next) => {
    try {
      socket.data = await admit(socket);
      if ((io.sockets.adapter.rooms.get(roomOf(socket.data.person.tokenId))?.size ?? 0) >= MAX_SOCKETS_PER_TOKEN) {
        throw new Refusal("TOO_MANY_REQUESTS", `A token may have ${MAX_SOCKETS_PER_TOKEN} sockets open`);
      }
      next();
    } catch (err) {
      if (!(err instanceof Refusal)) {
        log.warn({ err }, "A socket could not be admitted");
        // A refused client gives up, while a dropped one tries again.
        return socket.conn.close();
      }
      const signInRequired = err.code === "UNAUTHORIZED" || err.code === "FORBIDDEN";
      const data: ConnectRefusal = { signInRequired };
      const message = signInRequired && !(err instanceof TokenExpired) ? SIGN_IN_FIRST : err.message;
      next(Object.assign(new Error(message), { data }));
    }
  });

  io.on("connection", (socket) => {
    const { person, after }: Awaited<ReturnType<typeof admit>> = socket.data;
    void socket.join(roomOf(person.tokenId));
    dropIfSlow(socket);
    socket.use(
      (_, next) =>
        void messages.spend(socket.id).then(
          () => next(),
          () => socket.conn.close(),
        ),
    );
    guests.add(socket, person);
    followEvents(socket, person, after);
    for (const part of parts) if (!person.scope || part.scopesSockets) part.onSocket?.(socket, person);
  });

  const unsubscribe = feed.subscribe((events) => {
    for (const event of events) {
      if (event.type !== "token" || (event.action !== "revoked" && event.action !== "signed_out")) continue;
      for (const id of io.sockets.adapter.rooms.get(roomOf(event.tokenId)) ?? []) {
        const socket = io.sockets.sockets.get(id);
        // One browser of several signed out: the others, and scripts, stay.
        if (event.action === "revoked") socket?.disconnect(true);
        else if (socket) admit(socket).catch(() => socket.disconnect(true));
      }
    }
  });

  return {
    close() {
      unsubscribe();
      guests.stop();
      // Closing the transports, not the sockets, is what makes clients reconnect by themselves.
      io.engine.close();
    },
  };
}

function dropIfSlow({ conn }: Socket): void {
  let backlog = 0;
  let largest = 0;
  conn.on("flush", () => {
    backlog = 0;
    largest = 0;
  });
  conn.on("packetCreate", ({ data }: { data?: string | Buffer }) => {
    backlog += data?.length ?? 0;
    // One large message, such as a snapshot, does not make a client slow.
    largest = Math.max(largest, data?.length ?? 0);
    if (backlog - largest > MAX_BACKLOG_BYTES) conn.close(true);
  });
}
