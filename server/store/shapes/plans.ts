export interface RentAction {
  kind: "rent";
  offerId: number;
  machineId: number;
  hardware: string;
  dph: number;
  rate: number | null;
  /** The dear worker that it is to replace; otherwise it fills a gap. */
  replaces?: number;
  /** It is rented to measure its hardware. */
  trial?: boolean;
  reason: string;
}

/** `cancel` kills a booting worker, which has no work to finish. */
export interface Order<Kind = "drain" | "cancel"> {
  kind: Kind;
  instanceId: number;
  reason: string;
}

export type PlannedAction = RentAction | Order;

/** Only the agent stops, starts and bans. */
export type Action = (
  | PlannedAction
  | Order<"stop">
  | Order<"start">
  | { kind: "ban"; machineId: number; reason: string }
) & {
  /** The token of the agent that suggested it over MCP. */
  agentName?: string;
};

export interface Plan {
  actions: PlannedAction[];
  /** What keeps the plan from meeting the need, or null. */
  obstacle: string | null;
}

export interface PlanReport extends Plan {
  at: string;
}
