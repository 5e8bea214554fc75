import type { Socket } from "socket.io";
import type { Services } from "../../core/fleet/services";
import { INTERNAL_FAILURE, Refusal } from "../../lib/errors";
import { logId } from "../../lib/inputs";
import { singleFlight } from "../../lib/single-flight";
import type { Owned } from "../../store";
import { requireOwn } from "../auth/scope";
import type { Handlers } from "../http/handlers";
import type { TopicName } from "./protocol";

const MOST_PER_SOCKET = 16;
const WATCHED: Record<TopicName, Owned> = { logs: "log", cuzk: "instance" };

/** Something that sockets watch by id, with what this process last told them about it. */
export interface Topic<Memory> {
  id: number;
  memory?: Memory;
  /** Sockets have joined since the last refresh. */
  hasNewcomers: boolean;
  emit(name: string, payload: unknown): void;
}

/**
 * Serves `NAME:watch` and `NAME:unwatch`. While anything is watched, `refresh` runs on one timer for all sockets. It
 * reads the database, so it sees what any replica wrote. A watch is acknowledged once a refresh has covered it.
 */
export function serveTopics<Memory>(
  { db, log }: Pick<Services, "db" | "log">,
  name: TopicName,
  everyMs: number,
  refresh: (topics: Topic<Memory>[]) => Promise<void>,
): Handlers {
  const watched = new Map<number, { topic: Topic<Memory>; sockets: Set<Socket>; acks: (() => void)[] }>();

  const refresher = singleFlight(
    async () => {
      const due = [...watched.values()].map((entry) => ({ ...entry, arrivals: entry.acks.length }));
      if (due.length === 0) return;
      for (const { topic, arrivals } of due) topic.hasNewcomers = arrivals > 0;
      await refresh(due.map(({ topic }) => topic));
      for (const { acks, arrivals } of due) for (const ack of acks.splice(0, arrivals)) ack();
    },
    (err) => log.debug({ err, name }, "Watchers cannot be refreshed"),
  );
  const timer = setInterval(refresher.runIfIdle, everyMs);

  function join(id: number, socket: Socket, ack: () => void) {
    const sockets = watched.get(id)?.sockets ?? new Set();
    const emit = (event: string, payload: unknown) =>
      socket.nsp.to([...sockets].map((each) => each.id)).emit(event, payload);
    const entry = watched.get(id) ?? {
      sockets,
      acks: [] as (() => void)[],
      // An empty list of recipients would mean everyone.
      topic: {
        id,
        hasNewcomers: true,
        emit: (event: string, payload: unknown) => sockets.size > 0 && emit(event, payload),
      },
    };
    watched.set(id, entry);
    sockets.add(socket);
    entry.acks.push(ack);
    void refresher.run();
  }

  function leave(id: number, socket: Socket) {
    const sockets = watched.get(id)?.sockets;
    if (sockets?.delete(socket) && sockets.size === 0) watched.delete(id);
  }

  return {
    scopesSockets: true,
    onSocket(socket, person) {
      const own = new Set<number>();
      socket.on(`${name}:watch`, (input: { id?: unknown } | null, reply: unknown) => {
        const answer = (result: object) => typeof reply === "function" && reply(result);
        const id = logId.safeParse(input?.id).data;
        if (id === undefined) return answer({ error: "Send {id}, a whole number" });
        if (!own.has(id) && own.size >= MOST_PER_SOCKET) {
          return answer({ error: `A socket may watch ${MOST_PER_SOCKET} at once` });
        }
        own.add(id);
        requireOwn(db, person.scope, { id: WATCHED[name] }, { id }).then(
          // It may have left while that was checked.
          () => (own.has(id) && socket.connected ? join(id, socket, () => answer({ ok: true })) : answer({ ok: true })),
          (error) => {
            own.delete(id);
            leave(id, socket);
            answer({ error: error instanceof Refusal ? error.message : INTERNAL_FAILURE });
          },
        );
      });
      socket.on(`${name}:unwatch`, (input: { id?: unknown } | null) => {
        const id = logId.safeParse(input?.id).data;
        if (id !== undefined && own.delete(id)) leave(id, socket);
      });
      socket.on("disconnect", () => {
        for (const id of own) leave(id, socket);
      });
    },
    stop() {
      clearInterval(timer);
      return refresher.idle();
    },
  };
}
