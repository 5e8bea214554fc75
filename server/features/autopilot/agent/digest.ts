import { groupBy } from "../../../lib/group-by";
import { plural } from "../../../lib/text";
import type { EventType, FleetEvent } from "../../../store";
import { clip } from "./tokens";

/** The events that the agent is told about. */
export const TOLD_TYPES: EventType[] = ["transition", "scaler", "demand", "condition", "workload"];
const LISTED_SINGLY = 12;
const REASON_TOKENS = 120;
const DIGEST_TOKENS = 4_000;

/** Its own doings, reminders and the scaler's running commentary are no reason to call the model. */
export function wakesAgent(event: FleetEvent): boolean {
  if (event.actor === "agent") return false;
  if (event.type === "scaler") return event.action === "configured";
  if (event.type === "condition") return event.status === "raised";
  return event.type === "transition" || event.type === "demand";
}

/** "1-4, 7". */
function ranges(ids: number[]): string {
  const sorted = [...new Set(ids)].sort((a, b) => a - b);
  const present = new Set(sorted);
  return sorted
    .map((id) => (present.has(id - 1) ? (present.has(id + 1) ? "" : `-${id}`) : `, ${id}`))
    .join("")
    .slice(2);
}

/** Reasons can repeat what a host or a worker said, so they are quoted. */
const quoted = (reason: string) => JSON.stringify(clip(reason, REASON_TOKENS));

function describeGroup(group: [FleetEvent, ...FleetEvent[]]): string {
  const last = group.at(-1) ?? group[0];
  const time = last.at.slice(11, 19);
  if (last.type !== "transition") {
    const repeats = group.length > 1 ? ` (latest of ${group.length})` : "";
    return `${time} ${last.type} by ${last.actor}${repeats}: ${quoted(last.reason)}`;
  }
  const move = `${last.to}${last.code ? ` (${last.code})` : ""} by ${last.actor}`;
  const of = last.workload ? ` of ${last.workload}` : "";
  if (group.length === 1)
    return `${time} instance ${last.instanceId}${of}: ${last.from ?? "new"} → ${move}: ${quoted(last.reason)}`;
  const ids = group.flatMap((event) => (event.type === "transition" ? event.instanceId : []));
  return `${time} ${plural(new Set(ids).size, "instance")}${of} → ${move}: ids ${ranges(ids)}; the latest: ${quoted(last.reason)}`;
}

function groupKey(event: FleetEvent): string {
  if (event.type === "transition") return [event.workload, event.to, event.code, event.actor].join();
  if (event.type === "condition") return [event.kind, event.status].join();
  // Each change of target stands alone.
  if (event.type === "scaler" && event.action !== "configured") return [event.workload, event.action].join();
  return String(event.seq);
}

/** One message for as many of `events` as fit, and how many those are. A burst is grouped, so a mass kill is one line. */
export function digest(events: readonly FleetEvent[]): { text: string; count: number } {
  const groups = groupBy(events, (event) => (events.length <= LISTED_SINGLY ? event.seq : groupKey(event)));
  const text = [...groups.values()].map(describeGroup).join("\n");
  if (events.length === 1 || clip(text, DIGEST_TOKENS) === text) return { text, count: events.length };
  return digest(events.slice(0, Math.ceil(events.length / 2)));
}
