import type { Query } from "@tanstack/react-query";
import { useEffect } from "react";
import { io, type Socket } from "socket.io-client";
import { create } from "zustand";
import { type ClientMessages, type ConnectRefusal, PING_MS, type ServerMessages } from "@/server/api/live/protocol";
import type { FleetStatus } from "@/server/core/fleet/status";
import type { InstanceView } from "@/server/core/fleet/view";
import type { FleetEvent } from "@/server/store/shapes/events";
import { applyPatch, telemetryPatch } from "./fleet-patch";

import { goToSignIn, queryClient } from "./trpc";
import { syncClock } from "./use-now";

const RETRY_MS = 2000;
const SILENCE_MS = PING_MS + 5000;
/** A socket can look open after the device has slept; past this long out of sight it is not trusted. */
const ASLEEP_MS = 30_000;

interface LiveState {
  /** `stale`: the connection is down, and what is on screen dates from `lostAt`. */
  connection: "connecting" | "live" | "stale";
  lostAt: number | null;
  instances: InstanceView[] | undefined;
  status: FleetStatus | undefined;
}

/** A selector must return a part of the state or a primitive, not a new object. */
export const useLive = create<LiveState>(() => ({
  connection: "connecting",
  lostAt: null,
  instances: undefined,
  status: undefined,
}));

/** Every managed instance that is live or was killed in the last day. Undefined until the first snapshot. */
export const useInstances = () => useLive((live) => live.instances);
export const useFleetStatus = () => useLive((live) => live.status);

export interface EventListener {
  onEvents(events: FleetEvent[]): void;
  /** Events may have been missed, so whatever was fetched before now may be out of date. */
  onGap(): void;
}
export const eventListeners = new Set<EventListener>();

let cursor: number | undefined;
let heardAt = 0;
let silence: ReturnType<typeof setTimeout> | undefined;

/** The dashboard's one connection. A subscription made on it must be made again on each `connect`. */
export const socket: Socket<ServerMessages, ClientMessages> = io({
  // At once, so that the manager makes the snapshot while the page is still coming to life.
  autoConnect: typeof window !== "undefined" && location.pathname !== "/sign-in",
  transports: ["websocket", "polling"],
  tryAllTransports: true,
  // An attempt made without a signal hangs, and the next one waits for it.
  timeout: 8000,
  requestTimeout: 45_000,
  reconnectionDelay: 500,
  reconnectionDelayMax: RETRY_MS,
  auth: (send) => send({ after: cursor }),
});

const hasFailed = (query: Query) => query.state.status === "error";

function restartFrom(seq: number) {
  cursor = seq;
  for (const listener of eventListeners) listener.onGap();
}

function markStale() {
  const { connection, lostAt } = useLive.getState();
  useLive.setState({ connection: "stale", lostAt: connection === "live" ? heardAt : lostAt });
  // Socket.IO retries by itself, except when the server turned it away.
  if (!socket.active) setTimeout(() => socket.active || socket.connect(), RETRY_MS);
}

export function reconnect() {
  socket.disconnect().connect();
}

/** A link can die without closing. Before the snapshot, silence may only mean that it is large and the link slow. */
function noteHeard() {
  heardAt = Date.now();
  clearTimeout(silence);
  silence = setTimeout(() => useLive.getState().connection === "live" && reconnect(), SILENCE_MS);
}

/** Socket.IO leaves an unanswered WebSocket open, and a browser queues every later one to that host behind it. */
function closeTransport() {
  socket.io.engine.transport.close();
}

socket.io.on("open", () => socket.io.engine.on("packet", noteHeard));
socket.io.on("error", closeTransport).on("close", closeTransport);
socket.on("connect", () => socket.emit("fleet:watch"));
socket.on("disconnect", markStale);
socket.on("connect_error", ({ data }: Error & { data?: ConnectRefusal }) =>
  data?.signInRequired ? goToSignIn() : markStale(),
);
socket.on("reset", ({ seq }) => restartFrom(seq));
socket.on("events", (events) => {
  cursor = events.at(-1)?.seq ?? cursor;
  for (const listener of eventListeners) listener.onEvents(events);
});
socket.on("fleet:snapshot", ({ seq, now, instances, status }) => {
  syncClock(now);
  const before = useLive.getState();
  useLive.setState({ connection: "live", lostAt: null, instances, status });
  if (!before.instances) restartFrom(cursor ?? seq);
  if (before.connection === "stale") void queryClient.refetchQueries({ type: "active", predicate: hasFailed });
});
socket.on("fleet:patch", (patch) => {
  const { instances } = useLive.getState();
  if (instances) useLive.setState({ instances: applyPatch(instances, patch) });
});
socket.on("fleet:telemetry", (rows) => {
  const { instances } = useLive.getState();
  if (instances) useLive.setState({ instances: applyPatch(instances, telemetryPatch(rows)) });
});
socket.on("fleet:status", (changed) => {
  const { status } = useLive.getState();
  if (status) useLive.setState({ status: { ...status, ...changed } });
});

/** Renews the connection when the device wakes or comes back online. */
export function useReconnectOnWake() {
  useEffect(() => {
    let hiddenAt = Date.now();
    function onVisibilityChange() {
      if (document.hidden) hiddenAt = Date.now();
      else if (!socket.connected || Date.now() - hiddenAt > ASLEEP_MS) reconnect();
    }

    const mounted = new AbortController();
    document.addEventListener("visibilitychange", onVisibilityChange, { signal: mounted.signal });
    addEventListener("online", reconnect, { signal: mounted.signal });
    return () => mounted.abort();
  }, []);
}
