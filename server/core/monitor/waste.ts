import { groupBy } from "../../lib/group-by";
import { sum } from "../../lib/sum";
import { inSentences, instancesInWords, perHour } from "../../lib/text";
import { type Condition, type Store, syncConditions } from "../../store";
import { type ConditionKind, INSTANCES_NAMED } from "../../store/shapes/condition-kinds";
import { billedDph } from "../fleet/billing";
import { faultOf, symptomsOf } from "../fleet/faults";
import { isSpared } from "../fleet/kept";
import type { End } from "../fleet/limits";
import type { Watched } from "./findings";

const KINDS: ConditionKind[] = [
  "idle_workers",
  "crash_loop",
  "self_stopped",
  "disk_full",
  "limit_near",
  "budget_spent",
  "adopted_trouble",
];

type Group = [Watched, ...Watched[]];
type Ends = { ends: ReadonlyMap<number, End>; budgets: ReadonlyMap<string | null, End> };

/** Raises and clears what says that money is going for nothing, or is running out. `rows` are the live ones. */
export function announceWaste(store: Store, rows: Watched[], ends: Ends): Promise<void> {
  const idle = rows.filter((row) => row.idleSince);
  const looping = rows.filter((row) => faultOf(row)?.code === "crash_loop");
  const stopped = rows.filter((row) => row.stateCause === "self_stop");
  return syncConditions(store, KINDS, [
    ...perWorkload("idle_workers", idle, "No work is being done by", whatEndsThem),
    ...perWorkload("crash_loop", looping, "The run keeps ending on", ([first]) => `${faultOf(first)?.reason}`),
    ...perWorkload("self_stopped", stopped, "With the manager away, a self-stop halted", () => "Start or kill each."),
    ...rows.flatMap(fullDisk).slice(0, INSTANCES_NAMED),
    ...rows.flatMap(withheldVerdict).slice(0, INSTANCES_NAMED),
    ...nearLimits(rows, ends, store.clock.now()),
  ]);
}

function perWorkload(kind: ConditionKind, rows: Watched[], news: string, more: (group: Group) => string): Condition[] {
  return [...groupBy(rows, (row) => row.workload)].map(([workload, group]) => {
    const who = `${instancesInWords(group)}${workload === null ? "" : ` of ${workload}`}`;
    const message = inSentences(`${news} ${who}, billing ${perHour(sum(group, billedDph))}`, more(group));
    return { kind, workload: workload ?? undefined, message };
  });
}

function whatEndsThem(group: Group): string {
  const unlimited = group.filter(({ limits }) => limits.idleMinutes === null);
  if (unlimited.length === 0) return "The idle limit will end that.";
  return `No idle limit ends ${unlimited.length < group.length ? instancesInWords(unlimited) : "that"}.`;
}

function withheldVerdict(row: Watched): Condition[] {
  if (!isSpared(row)) return [];
  const message = inSentences(
    `Instance ${row.id}: ${row.warning}`,
    `It bills up to ${perHour(billedDph(row))} until it is killed or let go.`,
  );
  return [{ kind: "adopted_trouble", instanceId: row.id, message }];
}

function fullDisk(row: Watched): Condition[] {
  return symptomsOf(row)
    .filter(({ code }) => code === "disk_full")
    .map(({ message }) => ({ kind: "disk_full", instanceId: row.id, message: `Instance ${row.id}: ${message}.` }));
}

/** An end by money moves a little with each booking, so a message names no time. The instance's page does. */
function nearLimits(rows: Watched[], { ends, budgets }: Ends, now: Date): Condition[] {
  const ofRentals = rows.flatMap(({ id, state }): Condition[] => {
    const end = ends.get(id);
    if (!end || end.ofBudget || now < end.warnAt) return [];
    const advice = state === "draining" ? "" : " Extend the limit on its page to keep it.";
    const message = `Instance ${id} is near ${end.limit}, and is then destroyed.${advice}`;
    return [{ kind: "limit_near", instanceId: id, message }];
  });
  const ofBudgets = [...budgets].flatMap(([name, { limit, warnAt, drainAt }]): Condition[] => {
    if (name === null || now < warnAt) return [];
    if (now < drainAt) {
      const message = `Spending is near ${limit}, and then all its rentals end. Raise the budget to keep them.`;
      return [{ kind: "limit_near", workload: name, message }];
    }
    const message = `Spending has reached ${limit}. Its rentals end, and new ones are refused until it is raised.`;
    return [{ kind: "budget_spent", workload: name, message }];
  });
  return [...ofRentals.slice(0, INSTANCES_NAMED), ...ofBudgets];
}
