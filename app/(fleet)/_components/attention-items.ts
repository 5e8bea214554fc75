import { instancePath, troubleOf } from "@/app/_instance/instance";
import { formatDph, plural } from "@/app/_lib/format";
import { revisionsPath, workloadPath } from "@/app/_lib/paths";
import { isLeftAlone } from "@/server/core/fleet/outdated";
import type { FleetStatus } from "@/server/core/fleet/status";
import type { InstanceView } from "@/server/core/fleet/view";
import { groupBy } from "@/server/lib/group-by";
import { sum } from "@/server/lib/sum";
import { CONDITION_KINDS, type ConditionView } from "@/server/store/shapes/condition-kinds";

export type Remedy =
  | { kind: "link"; label: string; href: string }
  | { kind: "release" | "unmanaged" | "login" | "move" }
  | { kind: "resume"; workload: string };

export interface AttentionItem {
  key: string;
  tone: "danger" | "warn" | "info";
  title: string;
  detail: string;
  remedy?: Remedy;
}

const URGENCY = ["danger", "warn", "info"];

const rolloutLink = (workload: string): Remedy => ({ kind: "link", label: "Rollout", href: revisionsPath(workload) });

function remedyFor({ kind, workload, instanceId }: ConditionView): Remedy | undefined {
  if (kind === "hold") return { kind: "release" };
  if (kind === "two_factor") return { kind: "login" };
  if (kind === "search_quota") return { kind: "link", label: "Offers", href: "/offers" };
  if (kind === "account_refused") return { kind: "link", label: "Billing", href: "https://cloud.vast.ai/billing/" };
  if (kind === "wrong_account") return { kind: "move" };
  if (kind === "orphaned" || kind === "reap_due") return { kind: "unmanaged" };
  if (kind === "workload_paused" && workload) return { kind: "resume", workload };
  if (workload && (kind === "rollout_stopped" || kind === "rollout_blocked")) return rolloutLink(workload);
  if (kind === "over_limit" && workload) {
    return { kind: "link", label: "Autopilot", href: `/autopilot?workload=${encodeURIComponent(workload)}` };
  }
  if (kind === "cap_reached" || kind === "over_limit") return { kind: "link", label: "Settings", href: "/settings" };
  if (kind === "alerts_failing") return { kind: "link", label: "Alerts", href: "/settings#alerts" };
  if (kind === "idle_workers" || kind === "crash_loop") return { kind: "link", label: "View", href: "/?doubtful=true" };
  if (kind === "self_stopped") return { kind: "link", label: "View", href: "/?state=stopped" };
  if (workload && (kind === "budget_spent" || kind === "limit_near")) {
    return { kind: "link", label: "Budget", href: workloadPath(workload) };
  }
  if (kind === "workers_dead" || kind === "demand_silent")
    return { kind: "link", label: "Autopilot", href: "/autopilot" };
  if (instanceId) return { kind: "link", label: "View", href: instancePath(instanceId) };
}

/** It is named by a condition, so it needs no second line. */
const hasCondition = ({ idle, fault, warning, symptoms }: InstanceView) =>
  idle || fault === "crash_loop" || (!warning && symptoms[0]?.code === "disk_full");

/** Everything that needs the operator, the most urgent first. */
export function attentionItems(instances: readonly InstanceView[], status: FleetStatus): AttentionItem[] {
  const { conditions, inventory, unmanaged } = status;
  const cost = (rentals: readonly { billedDph: number | null }[]) =>
    formatDph(sum(rentals, ({ billedDph }) => billedDph));
  const view = (rows: InstanceView[], href: string): Remedy => ({
    kind: "link",
    label: "View",
    href: rows.length === 1 && rows[0] ? instancePath(rows[0].id) : href,
  });

  const items = conditions.map((condition): AttentionItem => {
    const { title, severity } = CONDITION_KINDS[condition.kind];
    const tone = severity === "critical" ? "danger" : "warn";
    return { key: condition.key, tone, title, detail: condition.message, remedy: remedyFor(condition) };
  });

  const staleIsRaised = conditions.some(({ kind }) =>
    ["vast_unreachable", "key_refused", "two_factor", "wrong_account"].includes(kind),
  );
  if (!inventory.known && inventory.error && !staleIsRaised) {
    items.push({ key: "stale", tone: "warn", title: "Vast's data is stale", detail: inventory.error });
  }

  const tearingDown = instances.filter(({ teardown }) => teardown === "pending");
  if (tearingDown.length > 0) {
    items.push({
      key: "teardowns",
      tone: "warn",
      title: `${plural(tearingDown.length, "teardown")} pending`,
      detail: `Up to ${cost(tearingDown)} bills until Vast confirms.`,
      remedy: view(tearingDown, "/?state=killed"),
    });
  }

  const undecided = new Set(
    conditions.flatMap(({ kind, instanceId }) => (kind === "adopted_trouble" ? instanceId : [])),
  );
  const troubled = instances.filter(
    (instance) =>
      instance.state !== "killed" && troubleOf(instance) && !hasCondition(instance) && !undecided.has(instance.id),
  );
  if (troubled.length > 0) {
    items.push({
      key: "trouble",
      tone: "warn",
      title: `${plural(troubled.length, "instance")} in doubt`,
      detail: troubled
        .slice(0, 3)
        .map((instance) => `#${instance.id}: ${troubleOf(instance)}`)
        .join(" · "),
      remedy: view(troubled, "/?doubtful=true"),
    });
  }

  const behind = instances.filter((instance) => instance.outdated && !isLeftAlone(instance));
  for (const [workload, rows] of groupBy(behind, (instance) => instance.workload ?? "")) {
    if (conditions.some((each) => each.workload === workload && each.kind.startsWith("rollout_"))) continue;
    const isRolling = instances.some((instance) => instance.workload === workload && instance.trial);
    items.push({
      key: `outdated ${workload}`,
      tone: "info",
      title: plural(rows.length, "outdated instance"),
      detail: `The current revision of ${workload} ${isRolling ? "is being rolled out" : "has not been rolled out"}.`,
      remedy: rolloutLink(workload),
    });
  }

  if (unmanaged.length > 0) {
    items.push({
      key: "unmanaged",
      tone: "info",
      title: plural(unmanaged.length, "unmanaged rental"),
      detail: `${cost(unmanaged)} on this Vast account is outside the manager's watch and caps.`,
      remedy: { kind: "unmanaged" },
    });
  }
  // The login leads, since nothing else can be put right without it.
  const rank = ({ remedy, tone }: AttentionItem) => (remedy?.kind === "login" ? -1 : URGENCY.indexOf(tone));
  return items.sort((a, b) => rank(a) - rank(b));
}
