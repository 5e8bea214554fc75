import type { Outputs } from "../../api/client";
import { perHour, plural } from "../../lib/text";

export type Plan = Outputs["fleet"]["plan"];
type Change = Plan["changes"][number];
type Field = Change["fields"][number];

const SIGNS = { create: "+", update: "~", delete: "-", added: "+", changed: "~", removed: "-" };

const MOST_NAMED = 10;

const someOf = (names: string[]) =>
  names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? " and others" : "");
const shown = (value: Field["after"]) => (value === null ? "none" : JSON.stringify(value));
const linesOf = (value: Field["after"]) => (typeof value === "string" ? value.trimEnd().split("\n") : []);

function fieldInWords({ field, change, hidden, before, after }: Field): string[] {
  const heading = `    ${SIGNS[change]} ${field}:`;
  if (hidden) return [`${heading} (secret)`];
  const [old, next] = [linesOf(before), linesOf(after)];
  if (old.length > 1 || next.length > 1) {
    return [heading, ...old.map((line) => `        - ${line}`), ...next.map((line) => `        + ${line}`)];
  }
  return [`${heading} ${change === "changed" ? `${shown(before)} → ${shown(after)}` : shown(after ?? before)}`];
}

function changeInWords({ action, kind, name, fields }: Change): string[] {
  const worthShowing = fields.filter(({ after }) => action !== "create" || !['""', "[]"].includes(shown(after)));
  return [`${SIGNS[action]} ${kind === "settings" ? kind : `${kind} ${name}`}`, ...worthShowing.flatMap(fieldInWords)];
}

export function planInWords({ changes, addedDph, warnings, kept, unlisted }: Plan): string[] {
  const left = [
    ...unlisted.workloads.map((name) => `workload ${name}`),
    ...unlisted.alerts.map((name) => `alert ${name}`),
  ];
  const remarks = [
    ...(left.length > 0 ? [`Not in the file, and deleted only with --prune: ${left.join(", ")}.`] : []),
    ...(kept.length > 0 ? [`${plural(kept.length, "stored secret")} kept, for lack of ${someOf(kept)}.`] : []),
  ];
  if (changes.length === 0) return ["No changes.", ...remarks];
  const counts = (["create", "update", "delete"] as const).map(
    (action) => `${changes.filter((change) => change.action === action).length} to ${action}`,
  );
  const cost =
    addedDph > 0 ? `It may add up to ${perHour(addedDph)}, in rentals by the autopilot.` : `It adds ${perHour(0)}.`;
  return [
    ...changes.flatMap(changeInWords),
    "",
    ...remarks,
    ...warnings.map((warning) => `Warning: ${warning}`),
    `${counts.join(", ")}. ${cost}`,
  ];
}
