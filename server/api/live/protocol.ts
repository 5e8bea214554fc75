import type { InstanceView } from "../../core/fleet/view";
import type { Allowance } from "../../core/market/allowance";
import type { CuzkReport } from "../../features/workers/cuzk/report";
import type { LogTail } from "../../features/workers/logs/protocol";
import type { Subject } from "../../store/events/changes";
import type { ConditionView } from "../../store/shapes/condition-kinds";
import type { FleetEvent } from "../../store/shapes/events";

export interface UnmanagedView {
  vastId: number;
  label: string | null;
  /** Whose manager label it carries, if any. `ours` means that its row was lost, as after a restore. */
  labelledBy: "ours" | "another manager" | null;
  vastStatus: string | null;
  image: string | null;
  gpuName: string | null;
  numGpus: number | null;
  billedDph: number;
  /** From when `reapUnregistered` would destroy it. Null if it never would. */
  reapableAt: string | null;
}

export interface FleetStatus {
  demo: boolean;
  caps: { maxDph: number; maxInstances: number };
  /** Dollars left on the Vast account. */
  credit: number | null;
  /** `known` is false while Vast's list cannot be read whole. */
  inventory: { known: boolean; sweptAt: string | null; error: string | null };
  /** The day's rows of Vast's search. */
  search: Allowance;
  /** A hold (`fleet.releaseHold`) and paused workloads (`workloads.resume`) are among these. */
  conditions: ConditionView[];
  unmanaged: UnmanagedView[];
  checklist: { keyAccepted: boolean; publicUrlSet: boolean; workloadMade: boolean; deployed: boolean };
}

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

/** The message of a `connect_error` that only signing in again will cure. */
export const SIGN_IN_REQUIRED = "Sign in, or pass an operator's or viewer's token as auth.token";
