import type { FleetStatus } from "../../core/fleet/status";
import type { InstanceView } from "../../core/fleet/view";
import type { CuzkReport } from "../../features/workers/cuzk/report";
import type { LogTail } from "../../features/workers/logs/protocol";
import type { FleetEvent, Subject } from "../../store";

/** How often the manager pings each socket. A page that hears nothing for much longer knows that its link is dead. */
export const PING_MS = 3000;

export interface FleetSnapshot {
  seq: number;
  /** The server's time, for clients whose own clock is off. */
  now: string;
  instances: InstanceView[];
  status: FleetStatus;
}

export interface FleetPatch {
  /** Only the fields that changed; every field for an instance that is new. */
  changed: (Partial<InstanceView> & { id: number })[];
  removed: number[];
}

export const TELEMETRY_FIELDS = ["gpuUtil", "gpuTemp", "memUsedGb", "measuredRate", "progress"] as const;
/** The instance's id, then its values in the order of TELEMETRY_FIELDS. */
export type TelemetryRow = [id: number, ...values: (number | null)[]];

export interface ServerMessages {
  events(events: FleetEvent[]): void;
  /** The events after the client's cursor are no longer kept. Live events go on from `seq`. */
  reset(from: { seq: number }): void;
  "fleet:snapshot"(snapshot: FleetSnapshot): void;
  "fleet:patch"(patch: FleetPatch): void;
  "fleet:telemetry"(rows: TelemetryRow[]): void;
  "fleet:status"(changed: Partial<FleetStatus>): void;
  changed(subject: Subject): void;
  "logs:lines"(tail: LogTail): void;
  "cuzk:status"(report: CuzkReport): void;
}

/** What a socket can watch by id. */
export type TopicName = "logs" | "cuzk";

type TopicMessages = Record<
  `${TopicName}:watch`,
  (input: { id: number }, reply: (result: { error?: string }) => void) => void
> &
  Record<`${TopicName}:unwatch`, (input: { id: number }) => void>;

export interface ClientMessages extends TopicMessages {
  /** Asks for a snapshot and every change after it. Send it on each connect. */
  "fleet:watch"(): void;
}

/** The `data` of a `connect_error`. Only signing in again cures `signInRequired`. */
export interface ConnectRefusal {
  signInRequired: boolean;
}
