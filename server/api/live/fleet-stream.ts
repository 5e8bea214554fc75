import type { Socket } from "socket.io";
import { type FleetStatus, readFleetStatus } from "../../core/fleet/status";
import { SECOND } from "../../lib/clock";
import { singleFlight } from "../../lib/single-flight";
import type { Person } from "../auth/callers";
import type { Serve } from "../http/handlers";
import { changedFields, type FleetMirror, mirrorFleet } from "./fleet-mirror";
import { type FleetShare, startShare } from "./fleet-share";
import type { FleetPatch, ServerMessages } from "./protocol";

const ROOM = "fleet";
const SCAN_EVERY_MS = SECOND;
/** Telemetry takes turns, which bounds an idle dashboard's traffic whatever the size of the fleet. */
const TELEMETRY_ROWS_PER_SCAN = 40;

/** The fleet table's feed. Its cost does not grow with the number of dashboards, and is nil with none. */
export const liveFleet: Serve = (services) => {
  const { feed, clock, log } = services;
  const watchers = new Set<Socket>();
  const arriving = new Set<Socket>();
  const limited = new WeakMap<Socket, Person>();
  /** Of the watchers that are limited, and so not in the room. */
  const shares = new Map<Socket, FleetShare>();
  const touched = new Set<number>();
  let scanDue = false;
  let shown: { mirror: FleetMirror; status: FleetStatus } | undefined;

  function broadcast<Name extends keyof ServerMessages>(name: Name, payload: Parameters<ServerMessages[Name]>[0]) {
    const [anyone] = watchers;
    anyone?.nsp.to(ROOM).emit(name, payload);
  }

  function sendPatch(patch: FleetPatch) {
    if (patch.changed.length + patch.removed.length > 0) broadcast("fleet:patch", patch);
    for (const share of shares.values()) share.patch(patch, shown?.mirror);
  }

  async function refresh() {
    if (watchers.size + arriving.size === 0) {
      shown = undefined;
      touched.clear();
      return;
    }
    const seq = feed.seq;
    const newcomers = [...arriving];
    const ids = [...touched];
    touched.clear();
    shown ??= { mirror: await mirrorFleet(services), status: await readFleetStatus(services) };
    const { mirror } = shown;
    sendPatch({ changed: await mirror.reload(ids), removed: [] });

    if (scanDue) {
      scanDue = false;
      sendPatch(await mirror.scan());
      const telemetry = mirror.takeTelemetry(TELEMETRY_ROWS_PER_SCAN);
      if (telemetry.length > 0) broadcast("fleet:telemetry", telemetry);
      const status = await readFleetStatus(services);
      const changed = changedFields(shown.status, status);
      shown.status = status;
      if (Object.keys(changed).length > 0) broadcast("fleet:status", changed);
      for (const share of shares.values()) {
        share.telemetry(telemetry);
        share.status(status);
      }
    }

    for (const socket of newcomers) {
      if (!arriving.delete(socket)) continue;
      const snapshot = { seq, now: clock.now().toISOString(), instances: mirror.views(), status: shown.status };
      const person = limited.get(socket);
      watchers.add(socket);
      if (person) shares.set(socket, startShare(socket, person, snapshot));
      else {
        socket.emit("fleet:snapshot", snapshot);
        void socket.join(ROOM);
      }
    }
  }

  const refresher = singleFlight(refresh, (err) => {
    log.warn({ err }, "The dashboards' view of the fleet cannot be refreshed");
    // Some changes may have been missed, so everyone starts over from a snapshot.
    shown = undefined;
    for (const socket of watchers) arriving.add(socket);
  });
  const scan = () => {
    scanDue = true;
    void refresher.run();
  };
  const timer = setInterval(scan, SCAN_EVERY_MS);
  const unsubscribe = feed.subscribe((events) => {
    if (!shown && arriving.size === 0) return;
    for (const event of events) {
      if ("instanceId" in event && event.instanceId !== undefined) touched.add(event.instanceId);
      // These change the status, which should not wait for the next scan.
      scanDue ||= ["condition", "settings", "workload"].includes(event.type);
      // Scopes have changed with it.
      if (event.type === "workload" && (event.action === "renamed" || event.action === "deleted")) {
        for (const socket of shares.keys()) arriving.add(socket);
      }
    }
    void refresher.run();
  });

  return {
    scopesSockets: true,
    onSocket(socket, person) {
      if (person.scope) limited.set(socket, person);
      socket.on("fleet:watch", () => {
        arriving.add(socket);
        void refresher.run();
      });
      socket.on("disconnect", () => {
        arriving.delete(socket);
        watchers.delete(socket);
        shares.delete(socket);
      });
    },
    stop() {
      clearInterval(timer);
      unsubscribe();
      return refresher.idle();
    },
  };
};
