export const CONDITION_KINDS = {
  hold: { title: "Kills are on hold", severity: "critical" },
  teardown_stuck: { title: "A teardown will not confirm", severity: "critical" },
  order_stuck: { title: "Vast has not taken a stop or start", severity: "critical" },
  credit_spent: { title: "Credit is spent", severity: "critical" },
  key_refused: { title: "Vast refuses the API key", severity: "critical" },
  two_factor: { title: "Vast wants a two-factor login", severity: "critical" },
  wrong_account: { title: "The API key is another account's", severity: "critical" },
  vast_unreachable: { title: "Vast's data is stale", severity: "critical" },
  workers_dead: { title: "Work is queued and no worker is running", severity: "critical" },
  idle_workers: { title: "Workers are idle", severity: "warning" },
  crash_loop: { title: "A worker's run keeps ending", severity: "warning" },
  disk_full: { title: "A disk is full", severity: "warning" },
  demand_silent: { title: "A demand source is silent", severity: "warning" },
  self_stopped: { title: "Workers stopped themselves", severity: "warning" },
  limit_near: { title: "A limit is near", severity: "warning" },
  budget_spent: { title: "A workload's budget is spent", severity: "warning" },
  account_refused: { title: "Vast refuses new rentals", severity: "warning" },
  search_quota: { title: "Vast's daily search rows are running out", severity: "warning" },
  contract_ending: { title: "A contract ends within a day", severity: "warning" },
  price_increase: { title: "A host proposes a higher price", severity: "warning" },
  low_credit: { title: "Credit is low", severity: "warning" },
  credit_unknown: { title: "Credit cannot be read", severity: "warning" },
  orphaned: { title: "Rentals of ours have no record", severity: "warning" },
  workload_paused: { title: "Automatic rentals are paused", severity: "warning" },
  rollout_stopped: { title: "A rollout has stopped", severity: "warning" },
  rollout_blocked: { title: "A rollout cannot go on", severity: "warning" },
  old_address: { title: "Rentals know only another address", severity: "warning" },
  link_down: { title: "SSH links are down", severity: "warning" },
  cap_reached: { title: "A cap is reached", severity: "warning" },
  over_limit: { title: "The fleet is above a limit", severity: "warning" },
  adopted_trouble: { title: "An adopted rental needs a decision", severity: "warning" },
  reap_due: { title: "An unmanaged rental will be destroyed", severity: "warning" },
  database_outage: { title: "The database was down", severity: "warning" },
  alerts_failing: { title: "Alerts are not getting through", severity: "warning" },
  restored: { title: "A restore is being checked against Vast", severity: "critical" },
  restored_booting: { title: "Restored instances may be further on", severity: "warning" },
  snapshot_failed: { title: "A snapshot failed", severity: "warning" },
  start_failed: { title: "A start was cancelled", severity: "warning" },
} as const satisfies Record<string, { title: string; severity: "critical" | "warning" }>;
export type ConditionKind = keyof typeof CONDITION_KINDS;

/** All that an alert channel can mute. */
export const MUTABLE_KINDS = {
  ...CONDITION_KINDS,
  batch_ended: { title: "A batch has ended", severity: "info" },
} as const;
export type MutableKind = keyof typeof MUTABLE_KINDS;

/** For each kind of condition. Naming every instance of a large fleet would bury everything else. */
export const INSTANCES_NAMED = 20;

export interface ConditionView {
  key: string;
  kind: ConditionKind;
  message: string;
  instanceId: number | null;
  workload: string | null;
  since: string;
}
