import { sum } from "../../lib/sum";
import { KILL_KINDS } from "../../store/shapes/kill-codes";
import { BOOTING_STATES } from "../../store/shapes/states";
import { billedDph } from "../fleet/billing";
import { areTooMany } from "../fleet/hold";
import { assess } from "./assess";
import { type Circumstances, doubt, type Finding, type Watched } from "./findings";
import { deadlinesApply, trackOf } from "./knowledge";

export interface Evidence extends Circumstances {
  rows: Watched[];
  /** Health kills within the hold's window, other than those that an operator released. */
  recentHealthKills: number;
  holding: boolean;
}

export interface Decision {
  findings: Map<Watched, Finding>;
  /** `keep` while there is too little to go on. */
  hold: { instances: number; fleet: number; dph: number } | null | "keep";
}

type Verdict = Extract<Finding, { action: "kill" }>;

const isHealthKill = (finding: Finding): finding is Verdict =>
  finding.action === "kill" && KILL_KINDS[finding.code].health === true;
const countsTowardsHold = (finding: Finding) =>
  finding.action === "doubt" ? finding.countsTowardsHold : finding.action === "restart_run" || isHealthKill(finding);

const neverWorked = ({ origin, provenAt, state }: Watched) =>
  origin === "deployed" && provenAt === null && BOOTING_STATES.includes(state);

/** The monitor's verdicts on the whole fleet. Pure. */
export function decide(evidence: Evidence): Decision {
  const { rows, knowledge, recentHealthKills, holding } = evidence;
  const findings = new Map<Watched, Finding>();
  const troubled: [Watched, Finding][] = [];

  for (const row of rows) {
    const finding = assess(row, evidence);
    if (!finding) continue;
    const seenAt = trackOf(row, knowledge)?.seenAt;
    const awaitsFreshLook = row.releasedAt && row.vastId !== null && (!seenAt || seenAt < row.releasedAt);
    findings.set(row, awaitsFreshLook && isHealthKill(finding) ? doubt(finding.reason, false, finding.code) : finding);
    if (!row.releasedAt && countsTowardsHold(finding)) troubled.push([row, finding]);
  }

  // A new worker that fails is not worth its bill. One that Vast cannot see may be neither failing nor billing.
  const isUnseen = (row: Watched) => ["missing", "offline"].includes(trackOf(row, knowledge)?.trouble ?? "");
  const ailing = troubled.filter(([row]) => !neverWorked(row) || isUnseen(row));

  // Doubts count as well: otherwise the first of a mass failure would be killed before the rest came due.
  const tooMany = areTooMany(recentHealthKills + ailing.length, rows.length + recentHealthKills);
  const due = ailing.flatMap(([row, finding]) => (isHealthKill(finding) ? { row, ...finding } : []));
  const held = tooMany && (holding ? ailing.length > 0 : due.length > 0);
  const unsure = holding && !held && !deadlinesApply(knowledge);
  if (!held && !unsure) return { findings, hold: null };

  for (const { row, reason, code } of due) findings.set(row, doubt(`Held: ${reason}`, false, code));
  const atStake = { instances: ailing.length, fleet: rows.length, dph: sum(ailing, ([row]) => billedDph(row)) };
  return { findings, hold: held ? atStake : "keep" };
}
