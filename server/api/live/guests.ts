import type { Socket } from "socket.io";
import type { Uses } from "../../core/fleet/services";
import { withRenamed } from "../../store";
import type { Person } from "../auth/callers";
import { hasExpired } from "../auth/expiry";

const CHECK_EVERY_MS = 100;

/** Keeps the sockets of expiring and limited tokens true to them. Call it before anything that sends events subscribes. */
export function watchGuests({ feed, clock }: Uses<"feed">) {
  const guests = new Map<Socket, Person>();
  let timer: NodeJS.Timeout | undefined;

  function endExpired() {
    const now = clock.now();
    for (const [socket, person] of guests) if (hasExpired(person, now)) socket.disconnect(true);
  }

  const unsubscribe = feed.subscribe((events) => {
    endExpired();
    for (const event of events) {
      if (event.type !== "workload" || (event.action !== "renamed" && event.action !== "deleted")) continue;
      const [from, to] = event.from === undefined ? [event.workload, null] : [event.from, event.workload];
      for (const person of guests.values()) person.scope &&= withRenamed(person.scope, from, to);
    }
  });

  return {
    add(socket: Socket, person: Person) {
      if (!person.scope && !person.expiresAt) return;
      guests.set(socket, person);
      socket.on("disconnect", () => guests.delete(socket));
      socket.use((_, next) => (hasExpired(person, clock.now()) ? socket.disconnect(true) : next()));
      timer ??= setInterval(endExpired, CHECK_EVERY_MS);
    },
    stop() {
      clearInterval(timer);
      unsubscribe();
    },
  };
}
