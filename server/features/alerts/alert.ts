import type { Services } from "../../core/fleet/services";
import { storable } from "../../lib/text";
import type { EventOf, FleetEvent } from "../../store";
import type { AlertChannel } from "../../store/schema";
import {
  CONDITION_KINDS,
  type ConditionKind,
  MUTABLE_KINDS,
  type MutableKind,
} from "../../store/shapes/condition-kinds";
import { stateLabel } from "../../store/shapes/event-labels";
import type { KillCode } from "../../store/shapes/kill-codes";

const LONGEST_MESSAGE = 400;
const ASKED_FOR: readonly (KillCode | undefined)[] = [
  "ordered",
  "drained",
  "finished",
  "bad_host",
  "released",
  "account_moved",
];
/** These clear when they give way to one of the others, which is no recovery. */
const GIVES_WAY_TO: Partial<Record<ConditionKind, ConditionKind[]>> = {
  limit_near: ["budget_spent"],
  low_credit: ["credit_spent", "credit_unknown"],
  credit_spent: ["credit_unknown"],
  vast_unreachable: ["key_refused", "two_factor"],
  key_refused: ["vast_unreachable", "two_factor"],
  two_factor: ["key_refused"],
};

/** One thing to tell a channel. A generic webhook receives it in this shape. */
export interface Alert {
  /** The event's place in the log. Null in a test. */
  seq: number | null;
  at: string;
  kind: MutableKind | "kill" | "test";
  /** The same in a condition's raising, reminders and clearing. */
  key: string;
  status: "raised" | "reminder" | "cleared" | "superseded" | "notice";
  severity: "critical" | "warning" | "info";
  title: string;
  message: string;
  instanceId: number | null;
  workload: string | null;
  link: string | null;
}

type Context = Pick<Services, "config" | "redact" | "clock">;

export type Alertable = EventOf<"condition" | "transition" | "batch">;

export function isAlertable(event: FleetEvent): event is Alertable {
  if (event.type === "batch") return event.action === "ended";
  return event.type === "condition" || (event.type === "transition" && event.to === "killed");
}

/** The events that a channel is to be told, and its `unheard` after them. It hears of no end without the beginning. */
export function hear(channel: AlertChannel, events: Alertable[]) {
  const unheard = new Set(channel.unheard);
  const told = events.filter((event) => {
    const wanted = wants(channel, event);
    if (event.type !== "condition") return wanted;
    if (event.status === "cleared") return !unheard.delete(event.key) && wanted;
    if (wanted) unheard.delete(event.key);
    else if (event.status === "raised") unheard.add(event.key);
    return wanted;
  });
  return { told, unheard: [...unheard] };
}

/** `open` lists the conditions that stand now. */
export function alertsFor(context: Context, channel: AlertChannel, told: Alertable[], open: ConditionKind[]): Alert[] {
  return told
    .map((event) => ({
      seq: event.seq,
      at: event.at,
      ...headOf(event, open),
      message: storable(context.redact(event.reason).replace(/[\s\p{Cc}]+/gu, " "), LONGEST_MESSAGE),
      instanceId: event.type === "batch" ? null : (event.instanceId ?? null),
      workload: event.workload ?? null,
      link: linkTo(context, pageOf(event)),
    }))
    .filter((alert) => alert.status !== "superseded" || channel.kind === "webhook");
}

export function testAlert(context: Context): Alert {
  return {
    seq: null,
    at: context.clock.now().toISOString(),
    kind: "test",
    key: "test",
    status: "notice",
    severity: "info",
    title: "Test alert",
    message: "This channel works.",
    instanceId: null,
    workload: null,
    link: linkTo(context, "/"),
  };
}

function wants({ muted, kills }: AlertChannel, event: Alertable): boolean {
  if (event.type === "condition") return !muted.includes(event.kind);
  if (event.type === "batch") return !muted.includes("batch_ended");
  return kills === "all" || (kills === "failures" && !ASKED_FOR.includes(event.code));
}

function headOf(event: Alertable, open: ConditionKind[]) {
  if (event.type === "condition") return ofCondition(event, open);
  return event.type === "batch" ? ofBatch(event) : ofKill(event);
}

function pageOf(event: Alertable): string {
  if (event.type === "batch") return `/tasks?batch=${event.batchId}`;
  return event.instanceId ? `/instances/${event.instanceId}` : "/";
}

function ofBatch({ batchId, failed }: EventOf<"batch">) {
  const { title, severity } = MUTABLE_KINDS.batch_ended;
  const head = { kind: "batch_ended", key: `batch_ended:${batchId}`, status: "notice", title } as const;
  return { ...head, severity: failed ? ("warning" as const) : severity };
}

function ofCondition({ kind, key, status }: EventOf<"condition">, open: ConditionKind[]) {
  const { title, severity } = CONDITION_KINDS[kind];
  const gaveWay = status === "cleared" && GIVES_WAY_TO[kind]?.some((other) => open.includes(other));
  return { kind, key, status: gaveWay ? ("superseded" as const) : status, title, severity };
}

function ofKill({ instanceId, code }: EventOf<"transition">) {
  return {
    kind: "kill",
    key: `kill:${instanceId}`,
    status: "notice",
    title: `Instance ${stateLabel("killed", code).toLowerCase()}`,
    severity: "info",
  } as const;
}

function linkTo({ config }: Context, path: string): string | null {
  return config.publicUrl ? new URL(config.publicUrl + path).href : null;
}
