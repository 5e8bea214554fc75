import { CONDITION_KINDS } from "./condition-kinds";
import type { EventType, FleetEvent } from "./events";
import type { KillCode } from "./kill-codes";
import type { State } from "./states";

const STATE_LABELS: Record<State, string> = {
  requested: "Requested",
  loading: "Loading",
  registered: "Registered",
  params_done: "Params done",
  bench_done: "Bench done",
  running: "Running",
  draining: "Draining",
  stopped: "Stopped",
  killed: "Killed",
};

/** Ends in which nothing was destroyed. */
const END_LABELS: Partial<Record<KillCode, string>> = {
  not_rented: "Not rented",
  account_refused: "Not rented",
  released: "Let go",
  account_moved: "Written off",
};

export const stateLabel = (state: State, code?: KillCode | null) =>
  (state === "killed" && code && END_LABELS[code]) || STATE_LABELS[state];

/** Events of `type` that have these `fields` are headed `label`, in which `{name}` stands for that field. */
export interface LabelRule {
  type: EventType;
  fields: Record<string, string>;
  label: string;
}

const by = (type: EventType, field: string, labels: Record<string, string>): LabelRule[] =>
  Object.entries(labels).map(([value, label]) => ({ type, fields: { [field]: value }, label }));

/** Data and not code, so that a search in the database finds what the pages show. The first match counts. */
export const LABEL_RULES: LabelRule[] = [
  ...by("transition", "code", END_LABELS),
  ...by("transition", "to", STATE_LABELS),
  ...by("teardown", "status", { confirmed: "Teardown confirmed", reopened: "Teardown reopened" }),
  ...Object.entries(CONDITION_KINDS).flatMap(([kind, { title }]): LabelRule[] => [
    { type: "condition", fields: { kind, status: "cleared" }, label: `Cleared: ${title}` },
    { type: "condition", fields: { kind }, label: title },
  ]),
  ...by("demand", "action", {
    configured: "Demand source set",
    work: "Work arrived",
    idle: "Idle",
    unknown: "Demand unknown",
  }),
  ...by("scaler", "action", {
    configured: "Autopilot changed",
    suggested: "Suggested",
    approved: "Approved",
    rejected: "Rejected",
    refused: "Refused",
    waiting: "Autopilot is waiting",
  }),
  ...by("batch", "action", {
    submitted: "Tasks submitted",
    cancelled: "Tasks cancelled",
    retried: "Tasks retried",
    ended: "Batch ended",
  }),
  { type: "host", fields: {}, label: "Machine {machineId} {action}" },
  { type: "workload", fields: {}, label: "Workload {workload} {action}" },
  { type: "rollout", fields: {}, label: "Rollout of {workload} {action}" },
  { type: "settings", fields: {}, label: "Settings changed" },
  { type: "token", fields: {}, label: "Access" },
];

export const LABEL_FIELD = /\{(\w+)\}/g;

/** An event that no rule matches is headed by its type. */
export function eventLabel(event: FleetEvent): string {
  const values: Record<string, unknown> = { ...event };
  const rule = LABEL_RULES.find(
    ({ type, fields }) =>
      type === event.type && Object.entries(fields).every(([name, value]) => values[name] === value),
  );
  if (rule) return rule.label.replace(LABEL_FIELD, (_, name) => String(values[name]));
  return event.type.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}
