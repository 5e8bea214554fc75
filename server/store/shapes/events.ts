import type { ConditionKind } from "./condition-kinds";
import type { KillCode } from "./kill-codes";
import type { State } from "./states";

export type Actor =
  | { kind: "operator"; name: string }
  /** `name` is the token of an agent that calls over MCP. The built-in one has none. */
  | { kind: "agent"; name?: string }
  | { kind: "worker" | "monitor" | "scaler" | "rollout" | "system" };

export const MONITOR: Actor = { kind: "monitor" };
export const WORKER: Actor = { kind: "worker" };
export const ROLLOUT: Actor = { kind: "rollout" };
export const SYSTEM: Actor = { kind: "system" };

export function actorName(actor: Actor): string {
  return "name" in actor && actor.name ? `${actor.kind}:${actor.name}` : actor.kind;
}

/** `kind` may also be an actor's stored name. */
export function isAutopilot({ kind }: { kind: string }): boolean {
  return kind === "scaler" || kind === "agent" || kind.startsWith("agent:");
}

/** Nobody chose the rentals that it makes. */
export const actsAlone = (actor: { kind: string }) => isAutopilot(actor) || actor.kind === "rollout";

interface Payloads {
  /** `from` is null for the event that creates the instance. */
  transition: { instanceId: number; workload: string | null; from: State | null; to: State; code?: KillCode };
  teardown: { instanceId: number; status: "confirmed" | "reopened" };
  /** Something about an instance that is not a change of state. */
  /** `execId` is the operator's command that it is about. */
  note: { instanceId: number; execId?: number };
  condition: {
    key: string;
    kind: ConditionKind;
    status: "raised" | "reminder" | "cleared";
    instanceId?: number;
    workload?: string;
  };
  /** `instanceId` is the instance whose failure caused the ban. */
  host: { machineId: number; action: "banned" | "unbanned"; instanceId?: number };
  /** `revision` is the one that a save made. `from` is the name before a rename. */
  workload: {
    workload: string;
    action: "saved" | "deleted" | "paused" | "resumed" | "renamed";
    revision?: number;
    from?: string;
  };
  /** What a rollout does to an instance is a transition or a note, with the rollout as its actor. */
  rollout: {
    workload: string;
    revision: number;
    action: "started" | "changed" | "paused" | "resumed" | "waiting" | "stopped" | "done" | "cancelled";
  };
  demand: { workload: string; action: "configured" | "work" | "idle" | "unknown" };
  /** What the scaler does to an instance is a transition, with the scaler as its actor. */
  scaler: { workload: string; action: "configured" | "suggested" | "approved" | "rejected" | "refused" | "waiting" };
  /** A single task's changes are in its own history. `failed` is the number of failed tasks at the end. */
  batch: {
    batchId: number;
    workload: string;
    action: "submitted" | "cancelled" | "retried" | "ended";
    failed?: number;
  };
  alert_channel: { channelId: number };
  restore: object;
  import: { badHosts: number; benchmarks: number; workers: number };
  settings: { changed: string[] };
  token: {
    tokenId: number;
    action: "created" | "revoked" | "signed_in" | "signed_out" | "link_made";
    /** Tells which sign-in link was made or used. */
    linkExpiresAt?: string;
  };
}

export type EventType = keyof Payloads;

/** Every event says in plain words what happened, in `reason`. */
export type NewEvent = { [Type in EventType]: { type: Type; reason: string } & Payloads[Type] }[EventType];
export type FleetEvent = NewEvent & { seq: number; at: string; actor: string };
export type EventOf<Type extends EventType> = Extract<FleetEvent, { type: Type }>;
