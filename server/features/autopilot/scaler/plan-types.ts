import type { Estimate, OfferFacts } from "../../../core/market/estimate";
import type { Need, Worker } from "./capacity";

export interface Candidate extends OfferFacts {
  offerId: number;
  hostId: number | null;
  estimate: Estimate;
}

export interface PlanInput {
  need: Need;
  workers: readonly Worker[];
  /** Offers that pass the workload's filter, on machines that may be rented. */
  candidates: readonly Candidate[];
  /** What to say if none of them will do, where the search knows better. */
  whyNoOffers?: string;
  /** What the tightest of the workload's and the account's caps leaves. */
  room: { dph: number; instances: number };
  /** Capacity to keep beyond the need, against the next lost worker. */
  spareRate: number;
  /** False while there is no work to grow for. The minimum size is still kept. */
  grow: boolean;
  /** Why nothing may be rented, or null. */
  rentalsBlocked: string | null;
  /** Why nothing may be removed, or null. */
  removalsBlocked: string | null;
}

export interface Rental {
  kind: "rent";
  offerId: number;
  machineId: number;
  hardware: string;
  dph: number;
  rate: number | null;
  /** The dear worker that it is to replace; otherwise it fills a gap. */
  replaces?: number;
  reason: string;
}

/** `cancel` kills a booting worker, which has no work to finish. */
export interface Order<Kind = "drain" | "cancel"> {
  kind: Kind;
  instanceId: number;
  reason: string;
}

export type PlannedAction = Rental | Order;
/** Only the agent stops, starts and bans. */
export type Action =
  PlannedAction | Order<"stop"> | Order<"start"> | { kind: "ban"; machineId: number; reason: string };

export interface Plan {
  actions: PlannedAction[];
  /** What keeps the plan from meeting the need, or null. */
  obstacle: string | null;
}

export interface PlanReport extends Plan {
  at: string;
}
